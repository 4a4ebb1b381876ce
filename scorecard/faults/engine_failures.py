"""Reads the facts that were stored with an engine's error: that it recurred, or that it came after a long run."""

from scorecard.faults.endpoint_errors import is_parser_failure
from scorecard.records import Fault, Trial

LONG_RUN = 15 * 60  # seconds


def engine_failure(trial: Trial) -> Fault | None:
    """The trial's fault, which is no outage if it belongs to one request."""
    fault = trial.transcript.fault
    if fault and fault.recurred:
        if is_parser_failure(fault.message):
            return Fault("malformed_call", f"the engine could not parse the model's reply ({fault.message})")
        return Fault("always_fails", f"its request always fails, while the engine answers others ({fault.message})")
    if fault and fault.sound_run and fault.sound_run.seconds >= LONG_RUN:
        hours, minutes = divmod(fault.sound_run.seconds // 60, 60)
        length = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        onset = f"Failures began only after {length} of replies, at {fault.sound_run.ended:%H:%M} UTC"
        return Fault("outage", f"{fault.message.rstrip('.')}. {onset}. {trial.engine.restart_remedy}")
    return fault
