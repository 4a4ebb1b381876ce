- tag: smollm2-1.7b
  display: SmolLM2 1.7B
  local: {hub: HuggingFaceTB/SmolLM2-1.7B-Instruct, template: smollm2, context: 8192}
  params: {max_tokens: 256}
