"""Words a result as the model gets it."""

from dataclasses import replace

from scorecard.records import Result


def refuse(*reasons: str) -> Result:
    """The result of a call that reached no server."""
    return Result(f"Error: {'; '.join(dict.fromkeys(reasons))}", is_error=True, refused=True)


def flag_error(result: Result) -> Result:
    """A chat message has no error flag, so the text has to say that the call failed."""
    if result.is_error and not result.text.lower().startswith("error"):
        return replace(result, text=f"Error: {result.text or 'the tool failed and gave no reason'}")
    return result
