- tag: smollm3-3b
  display: SmolLM3 3B
  local: {hub: HuggingFaceTB/SmolLM3-3B, template: smollm3, quantization: Q4_0, context: 8192}
  params: {max_tokens: 256}
  timeout: 900
