//! A device for tests and benchmarks, and the way to run the programs in `tests/kernels`.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use shakedown_ptx::{Device, Launch, Module, Program, Region, Trap, link, parse};

/// The PTX of one of the programs.
pub fn ptx(source: &str, flags: &[&str]) -> String {
    let flags = [&["-ptx", "-std=c++17"], flags].concat();
    let compiled = testkit::compile(
        "nvcc",
        format!("harness/gpu/ptx/tests/kernels/{source}"),
        &flags,
    );
    fs::read_to_string(compiled).unwrap()
}

pub fn program(texts: &[&str]) -> Program {
    let units: Vec<_> = texts.iter().map(|text| parse(text).unwrap()).collect();
    link(&units).unwrap()
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub cooperative: u32,
}

pub struct Rig {
    pub module: Module,
    pub memory: Memory,
}

#[derive(Default)]
pub struct Memory {
    /// By device address.
    allocations: Mutex<BTreeMap<u64, Allocation>>,
    /// Added to a host pointer, this gives its device address.
    pub displacement: u64,
    pub printed: Mutex<Vec<u8>>,
    pub cancelled: AtomicBool,
}

struct Allocation {
    length: usize,
    storage: Vec<u128>,
    writable: bool,
}

impl Memory {
    /// Zeroed, with a gap after it that belongs to no allocation.
    pub fn allocate(&self, length: usize, writable: bool) -> u64 {
        let storage = vec![0; length / 16 + 256];
        let address = (storage.as_ptr().addr() as u64).next_multiple_of(256) + self.displacement;
        self.allocations.lock().unwrap().insert(
            address,
            Allocation {
                length,
                storage,
                writable,
            },
        );
        address
    }

    pub fn write(&self, address: u64, bytes: &[u8]) {
        let region = self.region(address).unwrap();
        assert!(address == region.address && bytes.len() as u64 <= region.length);
        // SAFETY: the region has room, and no kernel is running.
        unsafe { region.host.copy_from(bytes.as_ptr(), bytes.len()) }
    }
}

// SAFETY: allocations are aligned on both sides, and last as long as the memory.
unsafe impl Device for Memory {
    fn region(&self, address: u64) -> Option<Region> {
        let mut allocations = self.allocations.lock().unwrap();
        let (
            &start,
            Allocation {
                length,
                storage,
                writable,
            },
        ) = allocations.range_mut(..=address).next_back()?;
        (address - start < *length as u64).then(|| Region {
            address: start,
            length: *length as u64,
            host: storage
                .as_mut_ptr()
                .with_addr((start - self.displacement) as usize)
                .cast(),
            writable: *writable,
        })
    }

    fn print(&self, text: &[u8]) {
        self.printed.lock().unwrap().extend(text);
    }

    fn malloc(&self, size: u64) -> Option<u64> {
        (size < 1 << 20).then(|| self.allocate(size as usize, true))
    }

    fn free(&self, address: u64) -> bool {
        self.allocations.lock().unwrap().contains_key(&address)
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

/// `Executor` in `program.cuh`.
#[repr(C)]
struct Callbacks<'a> {
    context: &'a Rig,
    allocate: extern "C" fn(&Rig, usize) -> u64,
    launch: unsafe extern "C" fn(&Rig, *const c_char, &Shape, *const u8, usize) -> bool,
}

impl Rig {
    pub fn new(program: &Program, displacement: u64) -> Self {
        let memory = Memory {
            displacement,
            ..Memory::default()
        };
        let variables = program.variables().iter();
        let addresses: Vec<u64> = variables
            .map(|variable| memory.allocate(variable.size as usize, true))
            .collect();
        let module = program.place(&addresses);
        for (variable, &address) in addresses.iter().enumerate() {
            memory.write(address, &module.initial_bytes(variable));
        }
        Self { module, memory }
    }

    pub fn launch(&self, kernel: &str, shape: Shape, parameters: &[u8]) -> Result<(), Box<Trap>> {
        self.module
            .kernel(kernel)
            .expect(kernel)
            .launch(&Launch {
                grid: shape.grid,
                block: shape.block,
                dynamic_shared: shape.shared,
                parameters,
                cooperative: shape.cooperative != 0,
                device: &self.memory,
            })
            .map_err(Box::new)
    }

    /// Runs the host's side of a program against `device_side`. Returns whether its checks passed.
    pub fn run_program(source: &str, device_side: &Program) -> bool {
        extern "C" fn allocate(rig: &Rig, bytes: usize) -> u64 {
            rig.memory.allocate(bytes, true)
        }
        unsafe extern "C" fn launch(
            rig: &Rig,
            name: *const c_char,
            shape: &Shape,
            bytes: *const u8,
            size: usize,
        ) -> bool {
            // SAFETY: the header passes a string, and that many bytes.
            let (name, parameters) = unsafe {
                (
                    CStr::from_ptr(name),
                    std::slice::from_raw_parts(bytes, size),
                )
            };
            let result = rig.launch(&name.to_string_lossy(), *shape, parameters);
            result.inspect_err(|trap| eprintln!("{trap}")).is_ok()
        }

        // With `-x c++`, nvcc only hands the file to the host's compiler.
        let source = format!("harness/gpu/ptx/tests/kernels/{source}");
        let flags = [
            "-x",
            "c++",
            "-std=c++17",
            "-O2",
            "-shared",
            "-cudart=none",
            "-Xcompiler=-fPIC,-ffp-contract=off",
        ];
        let library = testkit::compile("nvcc", source, &flags);
        let library = CString::new(library.as_os_str().as_bytes()).unwrap();
        // A program has global variables.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let context = &Self::new(device_side, 0);
        // SAFETY: `run_with` has this signature in `program.cuh`.
        unsafe {
            let run = libc::dlsym(
                libc::dlopen(library.as_ptr(), libc::RTLD_NOW),
                c"run_with".as_ptr(),
            );
            assert!(!run.is_null(), "cannot load {library:?}");
            let run = std::mem::transmute::<
                *mut libc::c_void,
                extern "C" fn(&Callbacks<'_>) -> c_int,
            >(run);
            run(&Callbacks {
                context,
                allocate,
                launch,
            }) == 0
        }
    }
}
