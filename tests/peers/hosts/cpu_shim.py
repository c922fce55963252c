"""A vLLM plug-in for tests alone, with which PyPI's CUDA wheel runs on a CPU.

Plain torch stands in for a few kernels, and Triton's interpreter runs the rest. The scheduler, the
model runner and the sampler's class are those that a GPU uses.
"""

import numpy as np
import torch
from torch.nn import functional


def do_nothing(*args, **kwargs):
    pass


def store_keys_and_values(key, value, key_cache, value_cache, slots, *args, **kwargs):
    """A cache is block x KV head x slot x dimension."""
    used = (slots >= 0).nonzero()[:, 0]
    block, offset = slots[used] // key_cache.shape[2], slots[used] % key_cache.shape[2]
    key_cache[block, :, offset] = key[used]
    value_cache[block, :, offset] = value[used]


def attend(*, query, key_cache, value_cache, output, query_start_loc, seq_lens, scale, block_table, **unused):
    starts = query_start_loc.tolist()
    for start, end, length, table in zip(starts, starts[1:], seq_lens.tolist(), block_table, strict=False):
        blocks = table[: -(-length // key_cache.shape[2])].long()
        keys, values = (c[blocks].transpose(0, 1).flatten(1, 2)[:, :length] for c in (key_cache, value_cache))
        visible = torch.ones(end - start, length, dtype=torch.bool).tril(length - (end - start))
        output[start:end] = functional.scaled_dot_product_attention(
            query[start:end].transpose(0, 1), keys, values, visible, scale=scale, enable_gqa=True
        ).transpose(0, 1)


def gumbel_sample(logits, slots, temperatures, *args, **kwargs):
    """vLLM's own draw, which would take most of a step in the interpreter. It ignores seeds."""
    noise = -torch.empty_like(logits).exponential_().clamp_(min=1e-30).log()
    return (logits + noise * (temperatures[slots.long(), None] > 0)).argmax(1)


def keep_booleans_in_splats():
    """The interpreter widens them to the other operand's type, which breaks the bitmask kernel."""
    from triton.runtime.interpreter import InterpreterBuilder

    create_splat = InterpreterBuilder.create_splat

    def splat(self, block_type, scalar):
        block = create_splat(self, block_type, scalar)
        if scalar.data.dtype == np.bool_:
            block.data = block.data.astype(np.bool_)
        return block

    InterpreterBuilder.create_splat = splat


def register():
    from vllm import _cpu_ops
    from vllm.v1.sample.ops import topk_topp_sampler
    from vllm.v1.worker.gpu.sample import gumbel

    torch.ops._C.init_cpu_memory_env = do_nothing
    torch.ops._C.get_scheduler_metadata = do_nothing
    torch.ops._C.gelu_new = lambda out, x: out.copy_(functional.gelu(x, approximate="tanh"))
    _cpu_ops.cpu_attn_reshape_and_cache = store_keys_and_values
    _cpu_ops.cpu_attention_with_kv_cache = attend
    gumbel.gumbel_sample = gumbel_sample
    keep_booleans_in_splats()
    topk_topp_sampler.HAS_TRITON = False  # Its kernel fails when it is interpreted.
