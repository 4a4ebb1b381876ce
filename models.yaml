# These two run on the embedded engine, with no GPU or model server.
- tag: smollm2-1.7b
  display: SmolLM2 1.7B
  role: upper
  local: {hub: HuggingFaceTB/SmolLM2-1.7B-Instruct, template: smollm2, context: 8192}
  params: {max_tokens: 256}
- tag: smollm2-360m
  display: SmolLM2 360M
  role: lower
  local: {hub: HuggingFaceTB/SmolLM2-360M-Instruct, template: smollm2, context: 8192}
  params: {max_tokens: 256}

# For a GPU runner with Ollama: pull a model, then uncomment its row.
# - {tag: "qwen3:8b", display: Qwen3 8B, runner: [self-hosted, gpu]}
# - {tag: "gemma4:e4b", display: Gemma 4 E4B, runner: [self-hosted, gpu]}
# - {tag: "gpt-oss:20b", display: GPT-OSS 20B, runner: [self-hosted, gpu]}
