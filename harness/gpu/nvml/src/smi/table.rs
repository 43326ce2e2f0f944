//! The summary that the command prints with no options.

use std::ffi::CStr;

use shakedown_cuda::machine::NAME;
use shakedown_nvml::idle::{CELSIUS, WATT_LIMIT, WATTS};
use shakedown_nvml::{Card, Node, Process};

const RULE: &str = "\
+-----------------------------------------------------------------------------------------+";
const DIVIDED_RULE: &str = "\
+-----------------------------------------+------------------------+----------------------+";
const CARDS: &str = "\
| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
| Fan  Temp   Perf          Pwr:Usage/Cap |           Memory-Usage | GPU-Util  Compute M. |
|                                         |                        |               MIG M. |
|=========================================+========================+======================|";
const PROCESSES: &str = "\
| Processes:                                                                              |
|  GPU   GI   CI              PID   Type   Process name                        GPU Memory |
|        ID   ID                                                               Usage      |
|=========================================================================================|";

pub fn draw(node: &Node, cards: &[Card]) -> String {
    let (driver, cuda) = (node.driver_version(), node.cuda_version_text());
    let mut lines = vec![
        local_time(c"%a %b %e %H:%M:%S %Y"),
        RULE.into(),
        format!("| NVIDIA-SMI {driver:<22} Driver Version: {driver:<14} CUDA Version: {cuda:<8} |"),
        DIVIDED_RULE.into(),
        CARDS.into(),
    ];
    lines.extend(cards.iter().flat_map(card_lines));
    lines.extend(["", RULE, PROCESSES].map(String::from));
    let processes = Vec::from_iter(cards.iter().flat_map(process_lines));
    if processes.is_empty() {
        lines.push(format!("|  {:<87}|", "No running processes found"));
    }
    lines.extend(processes);
    lines.push(RULE.into());
    lines.join("\n") + "\n"
}

fn card_lines(card: &Card) -> [String; 4] {
    let (index, bus, errors) = (card.index, card.pci_id(), card.uncorrected_errors());
    let memory = card.readable_memory().map_or("N/A".into(), |it| {
        format!("{}MiB / {:>6}MiB", mib(it.used), mib(it.total))
    });
    let busy = card
        .percent_busy()
        .map_or("N/A".into(), |it| format!("{it}%"));
    let mig = card.instance().map_or("N/A", |_| "Enabled");
    let mode = if card.is_exclusive() {
        "E. Process"
    } else {
        "Default"
    };
    [
        format!("| {index:>3}  {NAME:<30} On  | {bus:>18} Off | {errors:>20} |"),
        format!(
            "| N/A {CELSIUS:>4}C    P0 {WATTS:>14}W / {WATT_LIMIT:>4}W | {memory:>22} \
             | {busy:>7} {mode:>12} |"
        ),
        format!("| {:39} | {:22} | {:>20} |", "", "", mig),
        DIVIDED_RULE.into(),
    ]
}

fn process_lines(card: &Card) -> Vec<String> {
    let line = |Process { pid, bytes }| {
        let (index, name, used) = (card.index, Process::OTHER_JOBS_NAME, mib(bytes));
        format!("| {index:>4}   N/A  N/A {pid:>15}      C   {name:<35} {used:>7}MiB |")
    };
    card.processes().into_iter().map(line).collect()
}

pub fn mib(bytes: u64) -> String {
    (bytes >> 20).to_string()
}

/// `format` is that of `strftime`.
pub fn local_time(format: &CStr) -> String {
    let mut text = [0_u8; 64];
    // SAFETY: zero is a valid `tm`, and each pointer is to a live value of the stated size.
    let length = unsafe {
        let mut parts = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut parts);
        libc::strftime(
            text.as_mut_ptr().cast(),
            text.len(),
            format.as_ptr(),
            &parts,
        )
    };
    String::from_utf8_lossy(&text[..length]).into()
}
