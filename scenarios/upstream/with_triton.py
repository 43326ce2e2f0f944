"""A sum of vectors and a softmax with Triton, and a function through `torch.compile`.

The tensors are made and checked on the host, since PyTorch's own kernels have no PTX.
"""

# mypy: disable-error-code="import-not-found,untyped-decorator"

import torch
import triton
import triton.language as tl


@triton.jit
def add(
    a: tl.tensor, b: tl.tensor, out: tl.tensor, count: int, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(out + at, tl.load(a + at, inside) + tl.load(b + at, inside), inside)


@triton.jit
def softmax(rows: tl.tensor, out: tl.tensor, width: int, BLOCK: tl.constexpr) -> None:
    inside = tl.arange(0, BLOCK) < width
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    row = tl.load(rows + at, inside, -float("inf"), eviction_policy="evict_first")
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), inside)


def gated(x: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return torch.sigmoid(x) * x + bias


torch.manual_seed(0)
a, b = torch.randn(30, 300), torch.randn(30, 300)
out = torch.empty_like(a, device="cuda")
add[(9,)](a.cuda(), b.cuda(), out, a.numel(), BLOCK=1024)
print("add", torch.equal(out.cpu(), a + b))
softmax[(30,)](a.cuda(), out, 300, BLOCK=512)
print("softmax", torch.allclose(out.cpu(), a.softmax(1)))
compiled = torch.compile(gated)(a.cuda(), b[0].cuda())
print("compiled", torch.allclose(compiled.cpu(), gated(a, b[0]), atol=1e-6))
