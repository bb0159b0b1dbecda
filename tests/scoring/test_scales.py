"""Which answers form a scale, and in what order."""

import pytest

from driftmon.scoring.scales import scale_of


@pytest.mark.parametrize(
    "steps",
    [
        "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Agree|Strongly agree",
        "DISAGREE STRONGLY|TEND TO DISAGREE|TEND TO AGREE|AGREE STRONGLY",
        "Extremely dissatisfied|Somewhat dissatisfied|Neither satisfied nor dissatisfied|Somewhat satisfied",
        "Very unsatisfied|Unsatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all satisfied|Slightly satisfied|Moderately satisfied|Very satisfied|Completely satisfied",
        "Not at all likely|Not so likely|Somewhat likely|Very likely|Extremely likely",
        "Very unlikely|Unlikely|Likely|Very likely",
        "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
        "Strongly disagree|Disagree|Neither agree/disagree|Agree|Strongly agree",
        "Never|Very rarely|Rarely|Occasionally|Frequently|Very frequently|Always",
        "Never|Sometimes|About half the time|Most of the time|Always",
        "Never|Rarely|Monthly|Weekly|Daily",
        "Poor|Fair|Good|Very good|Excellent",
        "Terrible|Poor|Average|Good|Excellent",
        "5 - Very poor|4 - Poor|3 - Fair|2 - Good|1 - Very good",
    ],
)
def test_a_known_scale_runs_from_its_negative_end(steps):
    labels = steps.split("|")
    assert scale_of(sorted([*labels, "Don't know", "N/A"])) == [(value, [each]) for value, each in enumerate(labels, 1)]


def test_two_spellings_of_a_step_are_one_step():
    labels = ["Disagree", "Neither agree nor disagree", "Neutral", "Agree", "Strongly Agree", "Strongly agree"]
    assert [len(step.labels) for step in scale_of(labels)] == [1, 2, 1, 2]


def test_ratings_count_as_themselves_with_their_named_ends():
    labels = ["0 - Not at all", "1", "2", "4", "5 = Very much", "9 - Don't know"]
    assert [step.value for step in scale_of(labels)] == [0, 1, 2, 4, 5]


@pytest.mark.parametrize(
    "labels",
    [
        "Disagree|Neutral|Agree",
        "Fair|Good|Very Good|Premium|Ideal",
        "Strongly disagree|Disagree|Sort of agree|Agree|Strongly agree",
        "Never|Monthly|Twice a fortnight or week|Weekly|Daily",
        "0|1",
        "1|2|3|11",
        "-1|0|1|2",
        "1|1.5|2|3",
        "1 - North|2 - South|3 - East",
    ],
)
def test_other_answers_are_no_scale(labels):
    assert scale_of(labels.split("|")) == []
