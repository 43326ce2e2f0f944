"""Brings src/table.rs and docs/driver-calls.md up to date with a CUDA toolkit's headers.

What follows `=>` in a row of the table is kept by hand, and is carried over.
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE = HERE / "src/table.rs"
PAGE = (
    next(up for up in HERE.parents if (up / "docs").is_dir()) / "docs/driver-calls.md"
)

# The toolkit includes these headers without shipping them. Only their types' widths matter.
FOREIGN_HEADERS = {
    "GL/gl.h": "typedef unsigned GLuint, GLenum;",
    "EGL/egl.h": "typedef int EGLint; typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;",
    "EGL/eglext.h": "",
    "vdpau/vdpau.h": "typedef unsigned VdpDevice, VdpVideoSurface, VdpOutputSurface;"
    "typedef char VdpGetProcAddress;",
    "cudaProfiler.h": "typedef unsigned CUoutput_mode;",
}
INCLUDES = "#define __CUDA_API_VERSION_INTERNAL\n" + "".join(
    f"#include <cuda{part}Typedefs.h>\n"
    for part in ("", "GL", "EGL", "VDPAU", "Profiler")
)

# Each pattern of C types, and its name in src/types.rs. The C compiler describes the other types.
NAMED_TYPES = {
    "size_t": "usize",
    "CUresult": "Status",
    "CUdevice(_v1)?": "Device",
    "CUdeviceptr(_v2)?": "Address",
    "CUuuid": "[u8; 16]",
    "CUhostFn": "HostFunction",
    "CUstreamCallback": "StreamCallback",
    "CUoccupancyB2DSize": "SharedForBlock",
    "CUctxCreateParams": "ContextParameters",
    "CUgraphEdgeData": "EdgeData",
    "CUgraphExecUpdateResultInfo(_v1)?": "UpdateResult",
    "CUlaunchConfig": "LaunchConfig<'a>",
    "CUmemAccessDesc(_v1)?": "Access",
    "CUmemAllocationProp(_v1)?": "AllocationProperties",
    "CUmemLocation(_v1)?": "Location",
    "CUmemPoolProps(_v1)?": "PoolProperties",
    "CUDA_ARRAY_DESCRIPTOR(_v2)?": "ArrayShape<2>",
    "CUDA_ARRAY3D_DESCRIPTOR(_v2)?": "ArrayShape<3>",
    "CUDA_GRAPH_INSTANTIATE_PARAMS": "Instantiation",
    "CUDA_HOST_NODE_PARAMS(_v1)?": "HostNode",
    "CUDA_KERNEL_NODE_PARAMS_v1": "KernelNode",
    "CUDA_KERNEL_NODE_PARAMS(_v2)?": "KernelNodeV2",
    "CUDA_MEMSET_NODE_PARAMS(_v1)?": "FillNode",
    "CUDA_MEMCPY2D(_v2)?": "Copy2D",
    "CUDA_MEMCPY3D(_v2|_PEER|_PEER_v1)?": "Copy3D",
    "CUDA_RESOURCE_DESC(_v1)?": "Resource",
    "CUDA_TEXTURE_DESC(_v1)?": "Sampling",
}
RUST_KEYWORDS = {"fn": "function", "mod": "module", "type": "kind"}
DESCRIBE_TYPE = r"""
#define DESCRIBE(T) printf("%s %zu %s\n", #T, sizeof(T), _Generic(*(T *)0, \
  char: "u8", unsigned char: "u8", unsigned short: "u16", int: "i32", unsigned: "u32", \
  unsigned long: "u64", unsigned long long: "u64", float: "f32", \
  default: __builtin_classify_type(*(T *)0) == 5 ? "Handle" : "Opaque"));
"""

HEADING = """\
//! The table of the CUDA driver's calls and codes.
//!
//! `generate.py` writes this file from the toolkit's headers. What follows `=>` in a row is kept
//! by hand: edit it here, and run the script to update the manual.

/// Gives the macro `$then` a row for each signature in the driver API, in the order of their names:
///
/// - the symbol, and its twin for which the null stream is the thread's own;
/// - the name that people use, and the CUDA version that brought this signature;
/// - the parameters, those that are devices, and those that are streams;
/// - its [`Kind`](crate::Kind), what it [`Needs`](crate::Needs), the error that it gives when
///   something is wrong with the machine, and whether the virtual GPU has it `implemented` or
///   `stubbed`.
#[macro_export]
macro_rules! driver_calls {{ ($then:ident $($first:tt)?) => {{ $then! {{ $($first)?
{calls}
}} }} }}

/// Gives the macro `$then` a row for each code: its number, our name for it, the driver's and the
/// runtime's; whether it is `Sticky`, the text that programs print, and any shorter phrase
/// that is enough to recognise it. A code that only the runtime has is added by its number.
macro_rules! codes {{ ($then:ident) => {{ $then! {{
{codes}
}} }} }}
"""

PAGE_TEXT = """\
# Driver calls and codes

`harness/gpu/cuda/generate.py` writes this page from the table that the libraries are built from.

## Calls of the virtual GPU

The [virtual GPU](virtual-gpu.md) implements these calls. Every other one gives error 801.

{implemented}

## Errors of the sweep

The [sweep](audit.md#the-sweep) fails these calls. It leaves out those that only read or set the
driver's own state.

| Error | Calls |
|---|---|
{swept}

## Codes

[`cuda-error`](faults.md#cuda-error) takes a code by its number or its name. After a sticky one, the
process can do no more work on any device.

| Number | Name | Text | Sticky |
|---|---|---|---|
{codes}
"""


@dataclass
class Signature:
    family: str
    since: int
    # Each parameter's C type and name.
    parameters: list[tuple[str, str]]
    symbol: str = ""
    twin: str = ""


def compile_c(include: Path, source: str, *, run: bool) -> str:
    """Returns what the program prints, or else its preprocessed text."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**FOREIGN_HEADERS, "main.c": source}.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        command = ["cc", "-w", f"-I{include.resolve()}", "-I.", "main.c"]
        if run:
            subprocess.run(command, cwd=folder, check=True)
        command = ["./a.out"] if run else [*command, "-E", "-P"]
        return subprocess.check_output(command, cwd=folder, text=True)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def read_signatures(header: str) -> list[Signature]:
    """A call's second signature is its symbol `_v2`, and so on."""
    families: dict[str, list[Signature]] = defaultdict(list)
    found = re.findall(r"PFN_(cu\w+?)_v(\d+)(_pt..)?\s*\)\s*\(([^)]*)\)", header)
    for family, since, suffix, text in sorted(
        set(found), key=lambda it: (it[2], int(it[1]))
    ):
        revisions = families[family]
        if suffix:
            plain = [each for each in revisions if each.since <= int(since)][-1]
            plain.twin = plain.symbol + suffix
        elif not any(each.since == int(since) for each in revisions):
            parameters = re.findall(r"\s*([^,]*[\s*])(\w+)\s*(?:,|$)", text)
            symbol = f"{family}_v{len(revisions) + 1}" if revisions else family
            revisions.append(Signature(family, int(since), parameters, symbol))
    return [each for family in sorted(families) for each in families[family]]


def base_type(c_type: str) -> str:
    return re.sub(r"\bconst\b|\*", "", c_type).strip()


def describe_types(include: Path, signatures: list[Signature]) -> dict[str, str]:
    bases = {
        base_type(c_type) for each in signatures for c_type, _ in each.parameters
    } - {"void"}
    body = "".join(f"DESCRIBE({base})" for base in bases)
    # A symbol's name was inferred from the order of versions, so hold it to its prototype.
    body += "".join(
        f"_Static_assert(__builtin_types_compatible_p(typeof(&{it.symbol}), "
        f'PFN_{it.family}_v{it.since}), "{it.symbol}");'
        for it in signatures
        if not it.family.startswith("cuProfiler")
    )
    source = f"#include <stdio.h>\n{INCLUDES}{DESCRIBE_TYPE}int main() {{ {body} }}"
    types = {}
    for line in compile_c(include, source, run=True).splitlines():
        base, size, kind = line.rsplit(" ", 2)
        named = [
            ours for pattern, ours in NAMED_TYPES.items() if re.fullmatch(pattern, base)
        ]
        types[base] = (
            named[0] if named else f"Opaque<{size}>" if kind == "Opaque" else kind
        )
    return types


def rust_type(c_type: str, types: dict[str, str]) -> str:
    base, depth, constant = (
        base_type(c_type),
        c_type.count("*"),
        "const" in c_type.split(),
    )
    if base == "void":
        return "Address" if depth == 1 else "Out<'a, Address>"
    if base == "char" and constant:
        return "Text<'a>" if depth == 1 else "Out<'a, *const c_char>"
    if depth == 2:
        return f"Out<'a, *{'const' if constant else 'mut'} {types[base]}>"
    if depth == 1:
        return f"{'In' if constant else 'Out'}<'a, {types[base]}>"
    # A small struct travels in registers, and its fields decide in which.
    if (size := re.fullmatch(r"Opaque<(\d+)>", types[base])) and int(size[1]) <= 16:
        sys.exit(
            f"error: {base} is passed by value, so it needs a mirror in NAMED_TYPES"
        )
    return types[base]


def call_row(signature: Signature, types: dict[str, str], kept: str) -> str:
    parameters, devices, streams = [], [], []
    for c_type, c_name in signature.parameters:
        name = RUST_KEYWORDS.get(c_name, snake_case(c_name))
        ours = "Device" if name == "ordinal" else rust_type(c_type, types)
        parameters.append(f"{name}: {ours}")
        # Some kinds of advice ignore their device, so any ordinal may stand there.
        devices += [name] * (ours == "Device" and signature.family != "cuMemAdvise")
        streams += [name] * (c_type.strip() == "CUstream")
    twin = f" / {signature.twin}" if signature.twin else ""
    return (
        f"{signature.symbol}{twin}: {signature.family} {signature.since} "
        f"({', '.join(parameters)}) [{' '.join(devices)}] [{' '.join(streams)}] => {kept};"
    )


def code_rows(header: str, kept: dict[str, str]) -> list[str]:
    driver = {
        int(n): it
        for it, n in re.findall(r"\b(CUDA_(?:SUCC|ERROR_)\w+) = (\d+)", header)
    }
    runtime = {
        int(n): it for it, n in re.findall(r"\b(cuda(?:Succ|Error)\w+) = (\d+)", header)
    }
    rows = []
    for number in sorted(driver.keys() | {int(key) for key in kept if key.isdigit()}):
        name = driver.get(number) or snake_case(runtime[number]).upper()
        name = re.sub("^CUDA_(ERROR_)?", "", name)
        theirs = " ".join(f"[{names.get(number, '')}]" for names in (driver, runtime))
        new = f'Passing c"{name.lower().replace("_", " ")}"'
        rows.append(f"{number} {name} {theirs} => {kept.get(str(number), new)};")
    return rows


def write_table(include: Path, old: str) -> str:
    kept = dict(re.findall(r"^    (\w+)\b.*=> (.*);$", old, re.MULTILINE))
    header = compile_c(include, INCLUDES + "#include <driver_types.h>", run=False)
    signatures = read_signatures(header)
    types = describe_types(include, signatures)
    calls, newest = [], dict[str, str]()
    for each in signatures:
        # A new signature of a known call is of the same kind, but nobody has implemented it yet.
        like = newest.get(each.family, "Other Context [] stubbed").replace(
            "implemented", "stubbed"
        )
        newest[each.family] = kept.get(each.symbol, like)
        calls.append(call_row(each, types, newest[each.family]))
    codes = code_rows(header, kept)
    return HEADING.format(
        calls=textwrap.indent("\n".join(calls), "    "),
        codes=textwrap.indent("\n".join(codes), "    "),
    )


def write_page(table: str) -> str:
    implemented, swept = set(), defaultdict(set)
    for family, error, support in re.findall(
        r": (cu\w+) \d.*=> .*\[(\w*)\] (\w+);", table
    ):
        swept[error].add(family)
        implemented |= {family} if support == "implemented" else set()
    codes = re.findall(r'^    (\d+) (\w+) .*=> (\w+) c"(.*?)"', table, re.MULTILINE)[1:]

    def listed(calls: set[str]) -> str:
        return ", ".join(f"`{call}`" for call in sorted(calls))

    return PAGE_TEXT.format(
        implemented=textwrap.fill(listed(implemented), 120),
        swept="\n".join(
            f"| `{it}` | {listed(swept[it])} |" for _, it, *_ in codes if it in swept
        ),
        codes="\n".join(
            f"| {number} | `{name}` | {text.replace('__', '&#95;_')} | {'yes' * (life == 'Sticky')} |"
            for number, name, life, text in codes
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that holds cuda.h")
    parser.add_argument(
        "--check", action="store_true", help="only fail if a file would change"
    )
    options = parser.parse_args()
    table = write_table(options.include, TABLE.read_text())
    for path, new in ((TABLE, table), (PAGE, write_page(table))):
        if not options.check:
            path.write_text(new)
        elif (old := path.read_text()) != new:
            changes = difflib.unified_diff(
                old.splitlines(), new.splitlines(), n=0, lineterm=""
            )
            sys.exit(
                "\n".join([f"error: {path} is out of date: run {__file__}", *changes])
            )


if __name__ == "__main__":
    main()
