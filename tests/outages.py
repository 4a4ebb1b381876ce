"""The ways in which an endpoint or the network fails to give a whole reply."""

from tests.scripted import Reply, chunk, error, say, stream, usage

OSLO = '{"city": "Oslo"}'
WHOLE_CALL = {"index": 0, "id": "a", "function": {"name": "get_weather", "arguments": OSLO}}
OUTAGES = {
    "500": error(500, "boom"),
    "502 page": Reply([b"<html>Bad gateway</html>"], 502, {"Content-Type": "text/html"}),
    "429": error(429, "too many tokens for this context window", **{"Retry-After": "0"}),
    "error chunk": stream(chunk(content="It is"), {"error": {"message": "engine died"}}, chunk("stop")),
    "flat error": stream(chunk(content="It is"), {"object": "error", "message": "died"}),
    "error event": stream(chunk(content="It is"), b'event: error\ndata: {"message": "died"}\n\n'),
    "shared cache full": error(500, "Context size has been exceeded."),
    "error in a 200": error(200, "model crashed"),
    "ends before a call": stream(chunk(role="assistant")),
    "ends inside a call": stream(
        chunk(tool_calls=[WHOLE_CALL | {"function": {"name": "get_weather", "arguments": "{"}}])
    ),
    "ends after a call": stream(chunk(tool_calls=[WHOLE_CALL])),
    "no delta": stream(),
    "only a finish": stream(chunk("stop"), usage()),
    "hang-up": Reply([chunk(content="It is")], hang_up=True),
    "abort": say("It is", finish="abort"),
    "not JSON": stream(chunk(content="It"), b"data: {oops\n\n", chunk("stop")),
    "wrong shape": stream({"choices": "many"}, chunk("stop")),
    "a web page": Reply([b"<html>Sign in</html>"], headers={"Content-Type": "text/html"}),
}
