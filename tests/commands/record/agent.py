"""A pydantic-ai agent, for an environment of its own. It takes SERVER ENGINE SYSTEM and the prompts of one chat."""

import asyncio
import sys
from contextlib import suppress

from pydantic_ai import Agent, AgentRunError
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.usage import UsageLimits


async def main(server, engine, system, *prompts):
    model = OpenAIChatModel("m", provider=OllamaProvider(base_url=engine, api_key="none"))
    settings = {"temperature": 0, "extra_body": {"max_tokens": 64}}
    agent = Agent(model, system_prompt=system, toolsets=[MCPToolset(server)], model_settings=settings)
    history = []
    async with agent:
        for prompt in prompts:
            with suppress(AgentRunError):  # A small model may never stop calling.
                result = await agent.run(prompt, message_history=history, usage_limits=UsageLimits(request_limit=3))
                history = result.all_messages()


asyncio.run(main(*sys.argv[1:]))
