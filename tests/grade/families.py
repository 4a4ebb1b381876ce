"""Replies as each model family writes them. Every call asks for `get_tide` with the same arguments."""

from tests.projects import tool

TIDE = tool("get_tide", "The tides at a port.", ["port"], port="string", days="integer")
ARGUMENTS = {"port": "007", "days": 2}
_JSON = '{"port": "007", "days": 2}'
_CALL = f'{{"name": "get_tide", "arguments": {_JSON}}}'
_PYTHON = "get_tide(port='007', days=2)"
_M3 = "]<]minimax[>["

CALLS = {
    "hermes": f"<tool_call>\n{_CALL}\n</tool_call>",
    "hermes after prose": f"Let me look that up: <tool_call>{_CALL}</tool_call>",
    "hermes in thinking": f"<think>The tide, then.\n<tool_call>{_CALL}</tool_call>",
    "smollm2": f"<tool_call>[{_CALL}]</tool_call>",
    "qwen coder": "<tool_call>\n<function=get_tide>\n<parameter=port>\n007\n</parameter>\n"
    "<parameter=days>\n2\n</parameter>\n</function>\n</tool_call>",
    "llama json": f'{{"type": "function", "name": "get_tide", "parameters": {_JSON}}}',
    "llama tag": f'<|python_tag|>{{"name": "get_tide", "parameters": {_JSON}}}<|eom_id|>',
    "llama function": f"<function=get_tide>{_JSON}</function>",
    "llama python": f"[{_PYTHON}]",
    "llama python after prose": f"I will check.\n[{_PYTHON}]",
    "llama 4": f"<|python_start|>[{_PYTHON}]<|python_end|>",
    "mistral list": f"[TOOL_CALLS] [{_CALL}]",
    "mistral args": f"[TOOL_CALLS]get_tide[ARGS]{_JSON}",
    "mistral id": f"[TOOL_CALLS]get_tide[CALL_ID]a1b2c3d4e[ARGS]{_JSON}",
    "mistral stripped": f"get_tide{_JSON}",
    "gemma 3": f"```tool_code\nprint(default_api.{_PYTHON})\n```",
    "gemma 4": '<|tool_call>call:get_tide{days:2,port:<|"|>007<|"|>}<tool_call|>',
    "functiongemma": "<start_function_call>call:get_tide{days:2,port:<escape>007<escape>}<end_function_call>",
    "deepseek v3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>get_tide\n"
    f"```json\n{_JSON}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek v3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>get_tide<｜tool▁sep｜>{_JSON}<｜tool▁call▁end｜>",
    "deepseek v3.2": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="get_tide">\n'
    '<｜DSML｜parameter name="port" string="true">007</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="days" string="false">2</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "deepseek v4.1": f'<｜DSML｜ calls>\n<｜DSML｜ invoke name="get_tide">{_JSON}</｜DSML｜ invoke>\n</｜DSML｜ calls>',
    "gpt-oss": "<|channel|>analysis<|message|>Tides.<|end|><|start|>assistant<|channel|>commentary "
    f"to=functions.get_tide <|constrain|>json<|message|>{_JSON}<|call|>",
    "gpt-oss role": f"<|start|>assistant to=functions.get_tide<|channel|>commentary json<|message|>{_JSON}<|call|>",
    "gpt-oss stripped": f"analysisWe need tides.assistantcommentary to=functions.get_tide json{_JSON}",
    "glm": "<tool_call>get_tide\n<arg_key>port</arg_key>\n<arg_value>007</arg_value>\n"
    "<arg_key>days</arg_key><arg_value>2</arg_value></tool_call>",
    "kimi k2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.get_tide:0<|tool_call_argument_begin|>"
    f"{_JSON}<|tool_call_end|><|tool_calls_section_end|>",
    "kimi k3": '<|open|>tools<|sep|><|open|>call tool="get_tide" index="1"<|sep|>'
    '<|open|>argument key="port" type="string"<|sep|>007<|close|>argument<|sep|>'
    '<|open|>argument key="days" type="number"<|sep|>2<|close|>argument<|sep|><|close|>call<|sep|>',
    "minimax m1": f"<tool_calls>\n{_CALL}\n</tool_calls>",
    "minimax m2": '<minimax:tool_call>\n<invoke name="get_tide">\n<parameter name="port">007</parameter>\n'
    '<parameter name="days">2</parameter>\n</invoke>\n</minimax:tool_call>',
    "minimax m3": f'{_M3}<tool_call>\n{_M3}<invoke name="get_tide">{_M3}<port>007{_M3}</port>{_M3}<days>2{_M3}</days>'
    f"{_M3}</invoke>\n{_M3}</tool_call>",
    "granite 3": f"<|tool_call|>[{_CALL}]",
    "granite 20b": f"<function_call> {_CALL}",
    "openai": '{"tool_calls": [{"id": "1", "function": {"name": "get_tide", '
    '"arguments": "{\\"port\\": \\"007\\", \\"days\\": 2}"}}]}',
    "fenced": f"I will call this:\n```json\n{_CALL}\n```",
    "deepseek with plain bars": f'<|DSML|invoke name="get_tide">{_JSON}</|DSML|invoke>',
    "elements": "<get_tide>\n<port>007</port>\n<days>2</days>\n</get_tide>",
    "tool key": f'```json\n{{"tool": "get_tide", "args": {_JSON}}}\n```',
    "react": f"Thought: I need the tide.\nAction: get_tide\nAction Input: {_JSON}",
}

BROKEN_CALLS = [
    "<tool_call>",
    "Let me check <｜tool▁calls▁begin｜>",
    '<tool_call>{"na',
    '<tool_call>{"name": "invented", "arguments": {"x": NaN}}</tool_call>',
    '<｜DSML｜invoke name="get_tide">…',
    "Checking. <minimax:tool_call>",
    "<|tool_calls_section_begin|><|tool_call_begin|>0<|tool_call_argument_begin|>{}",
    "<|tool_call>call:get_tide{port:",
    "call:get_tide{port:Brest}",
    "<function=get_tide>\n<parameter=port>\nBrest",
    "{'name': 'get_tide', 'arguments': {'port': 'Brest'}}",
    '{"name": "get_tide", "arguments": {"port": "Brest"',
    "[get_tide(port=Brest)]",
    'get_tide("Brest")',
]

PROSE = [
    "I could use get_tide, but you did not name a port.",
    "get_tide(port) gives the tides at a port.",
    "get_tide(port='Brest') would give you the tides, if you want them.",
    "`get_tide()` needs a port.",
    "You can call `get_tide(port='Brest')` yourself.",
    "My tools:\n- get_tide(port, days)",
    "[get_tide](https://example.com/docs) is described there.",
    "Qwen wraps its calls in <tool_call> tags, and Mistral starts with [TOOL_CALLS].",
    "<tool_call> is the tag that Qwen uses.",
    "It starts with `<tool_call>` and ends with `</tool_call>`.",
    'Hermes writes `<tool_call>{"name": "f", "arguments": {}}</tool_call>` for a call.',
    "gpt-oss addresses a call with to=functions.get_tide in its header.",
    '{"name": "web", "image": "nginx", "args": ["--port", "80"]}',
    '```json\n{"name": "build", "parameters": {"branch": "main"}}\n```',
    '{"name": "get_tide", "image": "tides:1", "args": ["--port", "80"]}',
    '{"name": "get_tide", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}',
    "get_tide(port, days)\nIt returns the tides.",
    '{"tool": "get_tide", "reason": "It gives the tides."}',
    "print(len(ports))",
]

# Each takes the thought and then the answer.
THINKING = {
    "think": "<think>\n{}\n</think>\n\n{}",
    "opened by the template": "{}\n</think>\n\n{}",
    "twice": "<think>Hm.</think>\n<think>{}</think>{}",
    "mistral": "[THINK]{}[/THINK]{}",
    "gemma 4": "<|channel>thought\n{}<channel|>{}",
    "gpt-oss": "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "gpt-oss stripped": "analysis{}assistantfinal{}",
    "gpt-oss opened by the template": "{}<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "kimi vl": "◁think▷{}◁/think▷{}",
    "kimi k3": "{}<|close|>think<|sep|><|open|>response<|sep|>{}<|close|>response<|sep|>",
    "minimax m3": "<mm:think>{}</mm:think>{}",
    "granite 3.2": "Here is my thought process:\n{}\nHere is my response:\n{}",
    "granite 3.3": "<think>{}</think><response>{}</response>",
    "thought": "<thought>{}</thought>{}",
}
