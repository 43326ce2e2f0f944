//! Questions about one device.

use shakedown_cuda::{Handle, Out, machine};

use super::export::set_text;
use super::system::{handle_of, with_card};
use super::types::{MemoryV2, PciInfo, PciInfoV1, ProcessInfo, Temperature, version_of};
use crate::{Card, Error, Memory, Result, idle};

const DEFAULT_MODE: u32 = 0;
const EXCLUSIVE_PROCESS: u32 = 3;
const UNCORRECTED: u32 = 1;
const CLOCK_TYPES: u32 = 4;
const DISABLED: u32 = 0;
const ENABLED: u32 = 1;

fn answer<T>(device: Handle, result: Out<T>, value: impl FnOnce(Card) -> T) -> Result {
    with_card(device, |card| Ok(result.set(value(card))?))
}

fn require(condition: bool, otherwise: Error) -> Result {
    condition.then_some(()).ok_or(otherwise)
}

/// `count` holds the room in `list`, and gets the number of processes even if they do not fit.
fn list_processes<const N: usize>(
    device: Handle,
    count: Out<u32>,
    list: Out<ProcessInfo<N>>,
) -> Result {
    let processes = with_card(device, |card| Ok(card.processes()))?;
    let room = count.get()? as usize;
    count.set(processes.len() as u32)?;
    require(processes.len() <= room, Error::INSUFFICIENT_SIZE)?;
    if !processes.is_empty() {
        // SAFETY: the caller said that there is room for these.
        unsafe { list.set_all(&Vec::from_iter(processes.iter().map(ProcessInfo::of))) }?;
    }
    Ok(())
}

exports! {
    fn nvmlDeviceGetName(device: Handle, text: Out<u8>, capacity: u32) {
        with_card(device, |card| set_text(text, capacity, &card.name()))
    }

    fn nvmlDeviceGetUUID(device: Handle, text: Out<u8>, capacity: u32) {
        with_card(device, |card| set_text(text, capacity, &card.uuid()))
    }

    fn nvmlDeviceGetIndex | nvmlDeviceGetMinorNumber(device: Handle, index: Out<u32>) {
        answer(device, index, |card| card.index)
    }

    fn nvmlDeviceGetPciInfo | nvmlDeviceGetPciInfo_v2(device: Handle, info: Out<PciInfoV1>) {
        answer(device, info, |card| PciInfoV1::of(&card))
    }

    fn nvmlDeviceGetPciInfo_v3(device: Handle, info: Out<PciInfo>) {
        answer(device, info, |card| PciInfo::of(&card))
    }

    fn nvmlDeviceGetCudaComputeCapability(device: Handle, major: Out<u32>, minor: Out<u32>) {
        answer(device, major, |card| card.capability().0)?;
        answer(device, minor, |card| card.capability().1)
    }

    fn nvmlDeviceGetMemoryInfo(device: Handle, memory: Out<[u64; 3]>) {
        let Memory { total, free, used } = with_card(device, |card| card.readable_memory())?;
        Ok(memory.set([total, free, used])?)
    }

    fn nvmlDeviceGetMemoryInfo_v2(device: Handle, memory: Out<MemoryV2>) {
        let version = memory.get()?.version;
        require(version == version_of::<MemoryV2>(2), Error::ARGUMENT_VERSION_MISMATCH)?;
        let Memory { total, free, used } = with_card(device, |card| card.readable_memory())?;
        Ok(memory.set(MemoryV2 { version, total, reserved: 0, free, used })?)
    }

    fn nvmlDeviceGetMemoryBusWidth(device: Handle, bits: Out<u32>) {
        answer(device, bits, |_| machine::MEMORY_BUS_BITS)
    }

    fn nvmlDeviceGetComputeMode(device: Handle, mode: Out<u32>) {
        answer(device, mode, |card| if card.is_exclusive() { EXCLUSIVE_PROCESS } else { DEFAULT_MODE })
    }

    fn nvmlDeviceGetComputeRunningProcesses(
        device: Handle, count: Out<u32>, list: Out<ProcessInfo<0>>
    ) {
        list_processes(device, count, list)
    }

    fn nvmlDeviceGetComputeRunningProcesses_v2 | nvmlDeviceGetComputeRunningProcesses_v3(
        device: Handle, count: Out<u32>, list: Out<ProcessInfo<2>>
    ) {
        list_processes(device, count, list)
    }

    /// The card has no graphics and no MPS server.
    fn nvmlDeviceGetGraphicsRunningProcesses | nvmlDeviceGetGraphicsRunningProcesses_v2
        | nvmlDeviceGetGraphicsRunningProcesses_v3 | nvmlDeviceGetMPSComputeRunningProcesses
        | nvmlDeviceGetMPSComputeRunningProcesses_v2 | nvmlDeviceGetMPSComputeRunningProcesses_v3(
        device: Handle, count: Out<u32>
    ) {
        answer(device, count, |_| 0)
    }

    fn nvmlDeviceGetDisplayMode | nvmlDeviceGetDisplayActive
        | nvmlDeviceGetMultiGpuBoard(device: Handle, state: Out<u32>) {
        answer(device, state, |_| DISABLED)
    }

    /// Without instances, the card is one of the many that cannot have any.
    fn nvmlDeviceGetMigMode(device: Handle, current: Out<u32>, pending: Out<u32>) {
        with_card(device, |card| card.instance().map(drop).ok_or(Error::NOT_SUPPORTED))?;
        Ok(current.set(ENABLED).and(pending.set(ENABLED))?)
    }

    fn nvmlDeviceGetMaxMigDeviceCount(device: Handle, count: Out<u32>) {
        answer(device, count, |card| card.instance().is_some().into())
    }

    fn nvmlDeviceGetMigDeviceHandleByIndex(device: Handle, index: u32, instance: Out<Handle>) {
        with_card(device, |card| {
            let found = card.instance().ok_or(Error::NOT_SUPPORTED)?;
            require(index == 0, Error::INVALID_ARGUMENT)?;
            Ok(instance.set(handle_of(&found))?)
        })
    }

    fn nvmlDeviceIsMigDeviceHandle(device: Handle, is: Out<u32>) {
        answer(device, is, |card| card.is_instance.into())
    }

    fn nvmlDeviceGetDeviceHandleFromMigDeviceHandle(instance: Handle, device: Out<Handle>) {
        with_card(instance, |card| require(card.is_instance, Error::INVALID_ARGUMENT))?;
        answer(instance, device, |card| handle_of(&Card { is_instance: false, ..card }))
    }

    fn nvmlDeviceGetGpuInstanceId | nvmlDeviceGetComputeInstanceId(instance: Handle, id: Out<u32>) {
        with_card(instance, |card| require(card.is_instance, Error::NOT_SUPPORTED))?;
        Ok(id.set(0)?)
    }

    fn nvmlDeviceGetPersistenceMode(device: Handle, state: Out<u32>) {
        answer(device, state, |_| ENABLED)
    }

    fn nvmlDeviceGetEccMode(device: Handle, current: Out<u32>, pending: Out<u32>) {
        answer(device, current, |_| ENABLED)?;
        answer(device, pending, |_| ENABLED)
    }

    fn nvmlDeviceGetTotalEccErrors(device: Handle, kind: u32, _since: u32, count: Out<u64>) {
        answer(device, count, |card| if kind == UNCORRECTED { card.uncorrected_errors() } else { 0 })
    }

    fn nvmlDeviceGetClockInfo | nvmlDeviceGetMaxClockInfo | nvmlDeviceGetApplicationsClock
        | nvmlDeviceGetDefaultApplicationsClock(device: Handle, clock: u32, mhz: Out<u32>) {
        require(clock < CLOCK_TYPES, Error::INVALID_ARGUMENT)?;
        answer(device, mhz, |_| machine::CLOCK_MHZ)
    }

    fn nvmlDeviceGetClock(device: Handle, clock: u32, _which: u32, mhz: Out<u32>) {
        require(clock < CLOCK_TYPES, Error::INVALID_ARGUMENT)?;
        answer(device, mhz, |_| machine::CLOCK_MHZ)
    }

    /// Nothing holds the clocks down, and so the card is always in state P0.
    fn nvmlDeviceGetCurrentClocksThrottleReasons | nvmlDeviceGetCurrentClocksEventReasons(
        device: Handle, reasons: Out<u64>
    ) {
        answer(device, reasons, |_| 0)
    }

    fn nvmlDeviceGetPerformanceState | nvmlDeviceGetPowerState(device: Handle, state: Out<u32>) {
        answer(device, state, |_| 0)
    }

    fn nvmlDeviceGetUtilizationRates(device: Handle, rates: Out<[u32; 2]>) {
        Ok(rates.set([with_card(device, |card| card.percent_busy())?; 2])?)
    }

    fn nvmlDeviceGetTemperature(device: Handle, _sensor: u32, celsius: Out<u32>) {
        answer(device, celsius, |_| idle::CELSIUS)
    }

    fn nvmlDeviceGetTemperatureV(device: Handle, reading: Out<Temperature>) {
        let asked = reading.get()?;
        require(asked.version == version_of::<Temperature>(1), Error::ARGUMENT_VERSION_MISMATCH)?;
        answer(device, reading, |_| Temperature { celsius: idle::CELSIUS, ..asked })
    }

    fn nvmlDeviceGetPowerUsage(device: Handle, milliwatts: Out<u32>) {
        answer(device, milliwatts, |_| idle::WATTS * 1000)
    }

    fn nvmlDeviceGetPowerManagementLimit | nvmlDeviceGetPowerManagementDefaultLimit
        | nvmlDeviceGetEnforcedPowerLimit(device: Handle, milliwatts: Out<u32>) {
        answer(device, milliwatts, |_| idle::WATT_LIMIT * 1000)
    }

    /// Many real cards lack these parts too, and give this answer.
    fn nvmlDeviceGetFanSpeed | nvmlDeviceGetFanSpeed_v2 | nvmlDeviceGetSerial
        | nvmlDeviceGetBoardPartNumber | nvmlDeviceGetNvLinkState
        | nvmlDeviceGetNvLinkVersion | nvmlDeviceGetNvLinkCapability
        | nvmlDeviceGetNvLinkRemoteDeviceType | nvmlDeviceGetNvLinkRemotePciInfo
        | nvmlDeviceGetNvLinkRemotePciInfo_v2 | nvmlDeviceGetEncoderUtilization
        | nvmlDeviceGetDecoderUtilization(device: Handle) {
        with_card(device, |_| Err(Error::NOT_SUPPORTED))
    }
}
