"""A message in words."""

from dataclasses import replace

import pytest

from driftmon.notify.wording import format_message
from tests.notify.kit import BASE_URL, drift, message, recovered


def test_words_lead_with_what_moved_and_end_with_the_link():
    alert = drift()
    assert format_message(message(alert)) == (
        "fruit: drift in fruit",
        "fruit: cantaloupe rose from 10% to 40%\nkl 0.416 against a threshold of 0.1, in 2024\n" + alert.link,
    )


def test_hundreds_of_alerts_make_a_short_message_with_the_gravest_first():
    many = [drift(f"f{number}", score=number / 100, summary="long " * 500) for number in range(500)]
    title, body = format_message(
        message(*many, drift("grave", severity="critical", score=0.3), recovered(drift("well")))
    )
    assert title == "[critical] fruit: drift in grave, f499, f498 and 498 more"
    assert body.startswith("grave: ")
    assert body.endswith(f"In all, 501 fired and 1 resolved.\n{BASE_URL}/monitor?monitor=fruit")
    assert len(body) < 2000


@pytest.mark.parametrize(("old", "new"), [("warning", "critical"), ("critical", "warning")])
def test_a_change_of_severity_has_no_word_of_resolving(old, new):
    assert (
        "resolved" not in " ".join(format_message(message(recovered(drift(severity=old)), drift(severity=new)))).lower()
    )


def test_only_the_last_recovery_reads_as_an_all_clear():
    assert format_message(message(recovered(drift())))[0] == "[resolved] fruit: drift in fruit"
    eased = message(recovered(drift(severity="critical")), firing=[drift()])
    assert format_message(eased)[0] == "[partly resolved, 1 still firing] fruit: drift in fruit"


def test_a_label_can_neither_begin_a_line_nor_mention_anyone():
    _, body = format_message(message(drift(summary="x\nResolved: \x1b[2J@everyone <users/all> [a](b) me@shop.example")))
    line = body.splitlines()[0]
    assert line.replace("\u200b", "") == "fruit: x Resolved: [2J@everyone <users/all> [a](b) me@shop.example"
    assert [each for each in ("@everyone", "<users", "](", "me@shop") if each in line] == ["me@shop"]


def test_a_features_segments_are_told_once():
    segments = [drift(segment=f"shop={name}") for name in "abcde"]
    _, body = format_message(message(*segments, drift()))
    assert body.count("cantaloupe") == 1
    assert "Also for shop=a, shop=b, shop=c and 2 more\n" in body


def test_a_runbook_is_given_once_and_only_while_something_fires():
    alerts = [replace(drift(name), extra_annotations={"runbook": "https://wiki.example/@data"}) for name in "ab"]
    assert format_message(message(*alerts))[1].count("runbook: https://wiki.example/@data") == 1
    assert "runbook" not in format_message(message(*map(recovered, alerts)))[1]


def test_an_incident_is_one_paragraph_that_opens_with_the_cause_that_most_of_it_names():
    causes = ["only the mix of shop changed", *["all of it is where version is 4.2"] * 39]
    release = [
        replace(drift(f"f{place}", score=9 - place / 10), incident="one", cause=cause)
        for place, cause in enumerate(causes)
    ]
    first, second = format_message(message(*release, drift("other")))[1].split("\n\n")
    assert first.splitlines()[:2] == [f"Cause: {causes[-1]}", "f1: cantaloupe rose from 10% to 40%"]
    assert "Also in f0, f2, f3 and 36 more" in first
    assert second.startswith("other: ")


def test_alerts_that_resolve_for_one_reason_are_told_once():
    _, body = format_message(message(*(recovered(drift(name)) for name in "abc")))
    assert body.count("Resolved") == 1
    assert "Also in b, c" in body


def test_the_cause_of_all_rows_is_not_outvoted_by_those_of_segments():
    segments = [replace(drift(segment=f"shop={name}"), cause="in half of the rows") for name in "ab"]
    _, body = format_message(message(*segments, replace(drift(), cause="in a fifth of the rows")))
    assert body.startswith("Cause: in a fifth of the rows\n")
