"""Files of single trials, as PsychoPy, jsPsych and OpenSesame write them."""

import csv

import pandas as pd
import pytest
import xarray as xr

from cortex.errors import UserError
from cortex.studies.probes.fit.columns import Columns
from cortex.studies.probes.fit.responses import count_answers, read_answers

CLEAN = pd.DataFrame(
    {
        "subject": list("11112222"),
        "orientation": ["upright", "upright", "inverted", "inverted"] * 2,
        "morph": "0.2",
        "correct": list("11100100"),
    }
)
CONDITION = {"orientation": "upright", "morph": "0.2"}


@pytest.fixture
def read(tmp_path):
    def read(frame, **columns):
        frame.to_csv(tmp_path / "data.csv", index=False, quoting=csv.QUOTE_ALL)
        return count_answers(read_answers(tmp_path / "data.csv", Columns(**columns)))

    return read


def reading(responses):
    """What the summary says, once the counts have been found to be those of `CLEAN`."""
    assert responses["subject"].values.tolist() == ["1", "2"]
    assert responses["n_correct"].values.ravel().tolist() == [2, 1, 1, 0]
    assert responses["n_trials"].values.ravel().tolist() == [2, 2, 2, 2]
    return responses.attrs["reading"]


def after(rows, frame):
    return pd.concat([pd.DataFrame(rows), frame], ignore_index=True)


def psychopy(component="key_resp"):
    names = {"subject": "participant", "correct": f"{component}.corr"}
    return CLEAN.rename(columns=names).assign(**{f"{component}.keys": "left", "trials.thisN": 0})


@pytest.mark.parametrize("component", ["key_resp", "Resp", "key_resp_2", "trials.key_resp", "prac"])
def test_psychopy_with_any_component(component, read):
    missed = CONDITION | {"participant": "1", f"{component}.keys": "None", f"{component}.corr": "0"}
    said = reading(read(after([{"ready.keys": "space"}, missed], psychopy(component))))
    assert "Skipped 2 of 10 rows: 1 not trials, 1 with a condition but no answer." in said
    assert f"columns.correct={component.lower()}.corr" in said


def test_psychopys_mouse_writes_lists(read):
    frame = psychopy("mouse").drop(columns="mouse.keys")
    frame["mouse.corr"] = "[" + frame["mouse.corr"] + "]"
    assert "1 with a condition" in reading(read(after([CONDITION | {"mouse.corr": "[]"}], frame)))
    with pytest.raises(UserError, match=r"line 2: mouse.corr '\[0, 1\]'"):
        read(after([CONDITION | {"mouse.corr": "[0, 1]", "participant": "1"}], frame))


def test_psychopys_copy_under_the_loops_name_and_a_column_of_correct_keys_are_no_rivals(read):
    frame = psychopy().assign(correct=["left", "right"] * 4)
    frame["trials.key_resp.corr"] = frame["key_resp.corr"]
    assert "columns.correct=key_resp.corr" in reading(read(frame))


@pytest.mark.parametrize(
    "practice", [{"resp_prac.corr": "1"}, {"key_resp.corr": "1", "practice.thisN": "0"}]
)
def test_psychopys_practice_is_skipped(practice, read):
    assert "1 practice." in reading(read(after([CONDITION | practice], psychopy())))


def test_two_components_are_refused_until_one_is_chosen(read):
    frame = after([CONDITION | {"key_resp.corr": "1"}], psychopy("key_resp_2"))
    with pytest.raises(UserError, match=r"key_resp.corr, key_resp_2.corr. .*columns.correct=NAME"):
        read(frame)
    assert "1 scored only in another column" in reading(read(frame, correct="key_resp_2.corr"))
    with pytest.raises(UserError, match="disagree"):
        read(psychopy().assign(correct="1"))


def test_jspsych(read):
    frame = CLEAN.assign(trial_type="image-keyboard-response", response="f")
    frame["correct"] = frame["correct"].map({"1": "true", "0": "false"})
    text = {"trial_type": "html-keyboard-response", "response": "null"}
    missed = CONDITION | {"trial_type": "image-keyboard-response", "response": "null"}
    rows = [
        text | {"stimulus": '<p class="a">Welcome,\nfriend</p>' + "x" * 200_000},
        text | CONDITION,
        {"trial_type": "survey", "correct": "true", "response": "7"},
        missed | {"correct": "false"},
        missed | {"correct": "null", "subject": "3"},
    ]
    limit = csv.field_size_limit()
    said = reading(read(after(rows, frame)))
    assert "2 not trials, 1 scored but with no condition, 2 with a condition but no answer" in said
    assert "no trial left to fit: 3." in said
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("last_score", [CLEAN["correct"], "undefined"])
def test_opensesame(last_score, read):
    frame = CLEAN.rename(columns={"subject": "subject_nr", "correct": "correct_kb"}).assign(
        correct=last_score,
        correct_response="1",
        correct_welcome="undefined",
        count_welcome=0,
        correct_practice_keyboard="1",
        response_kb="z",
        response_time_kb=range(8),
    )
    rows = [
        CONDITION | {"correct": "1", "correct_practice_keyboard": "1", "correct_kb": "NA"},
        CONDITION | {"correct_kb": "0", "response_kb": "None", "correct": frame["correct"][3]},
    ]
    said = reading(read(after(rows, frame).assign(response=lambda both: both["response_kb"])))
    assert "1 practice, 1 with a condition but no answer" in said
    assert "Pooled" not in said


def test_a_column_of_correct_keys_is_never_taken_for_the_score(read):
    with pytest.raises(UserError, match="no column called correct"):
        read(CLEAN.rename(columns={"correct": "correct_key"}))


@pytest.mark.parametrize("blank", [["morph"], ["orientation", "morph"]])
def test_a_typed_answer_without_its_condition_is_refused(blank, read):
    frame = CLEAN.copy()
    frame.loc[1, blank] = ""
    with pytest.raises(UserError, match=f"line 3: {blank[0]}"):
        read(frame)


def test_any_column_takes_any_role_and_a_missing_one_lists_candidates(read):
    names = {"orientation": "Face Side", "morph": "level", "correct": "hit", "subject": "who"}
    frame, given = CLEAN.rename(columns=names), {}
    for role, candidates in (("orientation", "face_side"), ("morph", "level"), ("correct", "hit")):
        with pytest.raises(UserError, match=f"columns.{role}=NAME. Candidates: .*{candidates}"):
            read(frame, **given)
        given[role] = names[role]
    said = read(frame, **given).attrs["reading"]
    assert "taken as one subject's" in said and "who (2 values)" in said
    assert "columns.subject=who" in reading(read(frame, **names))
    with pytest.raises(UserError, match=r"no column called whom.* Candidates: who"):
        read(frame, **given, subject="whom")
    with pytest.raises(UserError, match="hit has two roles"):
        read(frame, **given, subject="hit")
    counts = frame.assign(shown=1)
    del names["correct"]
    xr.testing.assert_equal(read(counts, **names, n_correct="hit", n_trials="shown"), read(CLEAN))


@pytest.mark.parametrize(
    "name", ["sub", "pp", "Participant Number", "workerId", "PROLIFIC_PID", "SubjectID"]
)
def test_subjects_are_found_under_other_names(name, read):
    reading(read(CLEAN.rename(columns={"subject": name})))


@pytest.mark.parametrize("name", ["ID", "name", "run_id", "jatosResultId"])
@pytest.mark.parametrize("unset", [{}, {"subject_nr": "0"}, {"participant": ""}])
def test_a_column_that_may_name_subjects_must_be_settled(name, unset, read):
    frame = CLEAN.rename(columns={"subject": name}).assign(**unset)
    with pytest.raises(UserError, match=f"columns.subject={name.lower()}, or .*=none"):
        read(frame)
    reading(read(frame, subject=name))
    assert read(frame, subject="none")["n_trials"].values.tolist() == [[[4], [4]]]


def test_rival_columns_of_subjects_are_refused_and_a_row_number_is_no_rival(read):
    with pytest.raises(UserError, match="who the subject was: participant, prolific_pid"):
        read(CLEAN.rename(columns={"subject": "PROLIFIC_PID"}).assign(participant="test"))
    assert read(CLEAN.drop(columns="subject").assign(id=range(8))).sizes["subject"] == 1


def test_letter_case_makes_no_second_subject(read):
    responses = read(CLEAN.assign(subject=["p01", "P01"] * 4))
    assert responses["subject"].values.tolist() == ["p01"]
    assert "almost the same: P01." in responses.attrs["reading"]
    reading(read(CLEAN.assign(subject=["1", "1.0", "1", "1", "2", "2", "2.0", "2"])))


def test_the_columns_that_were_pooled_over_are_named(read):
    frame = CLEAN.assign(picture=range(8), duration=[50, 500] * 4, age=CLEAN.subject, rt=range(8))
    said = reading(read(frame))
    assert said == "Pooled over the other columns duration (2 values), picture (8 values)."


def test_psychopy_files_joined_end_to_end(tmp_path):
    parts = [part.to_csv(index=False) for _, part in psychopy().groupby("participant")]
    (tmp_path / "all.csv").write_bytes(b"".join(part.encode("utf-8-sig") for part in parts))
    reading(count_answers(read_answers(tmp_path / "all.csv", Columns())))
