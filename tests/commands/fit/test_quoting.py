"""What may be an address never goes into a description."""

import pytest

from scorecard.commands.fit.rules.quoting import is_public


@pytest.mark.parametrize(
    "text",
    [
        "Open https://wiki.example.test/a?b=1",
        "is www.example.test down",
        "Ping db1.corp.internal for me",
        "The printer is at 192.168.4.20.",
        "Try fe80::1c2d:3e4f",
        "It is in /home/ada/notes",
        r"Read C:\Users\Ada\notes.txt",
        "Ring 01632 960340",
        "Ring +1 (555) 010-0142",
        "Send it to 12 Alder Road",
        "we moved to 4b old mill lane",
        "Lindenstraße 12, bitte",
        "The postcode is ZZ9 9ZZ",
    ],
)
def test_an_address_is_not_public(text):
    assert not is_public(text)


@pytest.mark.parametrize(
    "text",
    ["Chats from 2025-04-01 to 2025-04-08", "Read money/budget.csv", "What's 15% of 240?", "Version 1.2.3 at 10:15:30"],
)
def test_an_ordinary_request_is(text):
    assert is_public(text)
