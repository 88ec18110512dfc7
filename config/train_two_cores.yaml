# A recipe for `camcue train --recipe` that is sized for two CPU cores. `make train` uses it.
backbone: HuggingFaceTB/SmolVLM-256M-Instruct
gradient_checkpointing: false
shape:
  view_tokens: 16
  ray_patch_width: 8
  blocks: 3
  heads: 4
  query_width: 128
head_start:
  steps: 5000
steps: 10
validation_size: 64
device_batch: 4
pose_rate: 1.0e-5
lora_dropout: 0.0
