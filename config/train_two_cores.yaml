# A recipe for `camcue train --recipe` that two CPU cores can finish. docs/training.md has its results.
backbone: HuggingFaceTB/SmolVLM-256M-Instruct
precision: bfloat16  # use float32 on a CPU without AVX-512 BF16 or AMX
gradient_checkpointing: false
shape:
  view_tokens: 16
  ray_patch_width: 8
  blocks: 3
  heads: 4
  query_width: 128
head_start:
  steps: 14000
steps: 60
device_batch: 4
pose_rate: 1.0e-5
lora_dropout: 0.0
