# A recipe for `camcue train --recipe` that two CPU cores can finish. docs/training.md has its results.
backbone: HuggingFaceTB/SmolVLM-256M-Instruct
precision: bfloat16  # use float32 on a CPU without AVX-512 BF16 or AMX
gradient_checkpointing: false
shape:
  view_tokens: 16
  ray_patch_width: 16
  blocks: 3
  heads: 4
  query_width: 128
mixed_context: 0.8
head_start:
  steps: 15000
steps: 300
