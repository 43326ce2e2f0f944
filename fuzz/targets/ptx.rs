//! PTX loads or is refused, the same from Windows. Its kernels then run or trap.

#![no_main]

use shakedown_fuzz::both_ways;
use shakedown_ptx::{Device, Error, Launch, Program, Region, link, parse};

const ADDRESS: u64 = 1 << 32;

/// One allocation, on a device that cancels a launch when it is first asked.
struct Memory(*mut [u128; 256]);

// SAFETY: the pointer is only handed on, and kernels race for device memory as on a GPU.
unsafe impl Sync for Memory {}

// SAFETY: the allocation outlives the launch, and both addresses are multiples of 16.
unsafe impl Device for Memory {
    fn region(&self, address: u64) -> Option<Region> {
        let length = size_of::<[u128; 256]>() as u64;
        (address.wrapping_sub(ADDRESS) < length).then_some(Region {
            address: ADDRESS,
            length,
            host: self.0.cast(),
            writable: true,
        })
    }

    fn print(&self, _: &[u8]) {}

    fn cancelled(&self) -> bool {
        true
    }
}

fn load(text: &str) -> Result<Program, Error> {
    link(&[parse(text)?])
}

fn run(program: &Program) {
    let module = program.place(&vec![ADDRESS; program.variables().len()]);
    for (index, variable) in program.variables().iter().enumerate() {
        assert!(module.initial_bytes(index).len() as u64 <= variable.size);
    }
    module.unsupported();
    let mut memory = [0; 256];
    for kernel in module.kernels() {
        let pointers = ADDRESS.to_le_bytes().into_iter().cycle();
        let _trap = kernel.launch(&Launch {
            grid: [1; 3],
            block: [33, 1, 1],
            dynamic_shared: 256,
            parameters: &pointers.take(kernel.parameter_bytes()).collect::<Vec<_>>(),
            cooperative: false,
            device: &Memory(&raw mut memory),
        });
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let loaded = load(&String::from_utf8_lossy(bytes));
    if let Some((_, windows)) = both_ways(bytes) {
        let variables = |program: &Program| program.variables().to_vec();
        let (unix, windows) = (loaded.as_ref(), load(&windows));
        assert_eq!(
            windows.as_ref().ok().map(variables),
            unix.ok().map(variables)
        );
    }
    if let Ok(program) = loaded {
        run(&program);
    }
});
