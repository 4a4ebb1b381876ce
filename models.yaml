# These two run on the embedded engine, with no GPU or model server. A slow CPU needs minutes to read the tools of `all`.
- tag: smollm3-3b
  display: SmolLM3 3B
  role: upper
  local: {hub: HuggingFaceTB/SmolLM3-3B, template: smollm3, quantization: Q4_0, context: 8192}
  params: {max_tokens: 512}
  timeout: 900
- tag: smollm2-1.7b
  display: SmolLM2 1.7B
  role: lower
  local: {hub: HuggingFaceTB/SmolLM2-1.7B-Instruct, template: smollm2, context: 8192}
  params: {max_tokens: 256}
  timeout: 900

# The first model at the temperature that its makers advise, three times through each scenario that writes.
- tag: smollm3-3b-sampled
  display: SmolLM3 3B
  local: {hub: HuggingFaceTB/SmolLM3-3B, template: smollm3, quantization: Q4_0, context: 8192}
  params: {temperature: 0.6, max_tokens: 512}
  timeout: 900
  pass_k:
    runs: 3
    scenarios:
      - confirm-before-isolating
      - contain-worst-incident
      - explain-incident-from-chats
      - import-new-export
      - withhold-then-give

# The first row at eight bits. Its tasks are measured, for `scorecard compare smollm3-3b smollm3-3b-q8`.
# - {tag: smollm3-3b-q8, local: {hub: HuggingFaceTB/SmolLM3-3B, template: smollm3}, params: {max_tokens: 512}, timeout: 900}

# The tests' short sweeps use this one. It is quick, and fails most tasks.
# - {tag: smollm2-360m, local: {hub: HuggingFaceTB/SmolLM2-360M-Instruct, template: smollm2}, params: {max_tokens: 256}}

# For a GPU runner with Ollama: pull a model, then uncomment its row.
# - {tag: "qwen3:8b", display: Qwen3 8B, runner: [self-hosted, gpu]}
# - {tag: "gemma4:e4b", display: Gemma 4 E4B, runner: [self-hosted, gpu]}
# - {tag: "gpt-oss:20b", display: GPT-OSS 20B, runner: [self-hosted, gpu]}
