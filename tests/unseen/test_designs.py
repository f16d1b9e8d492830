"""An agent in JavaScript, which was written from the words of the rules alone."""

import pytest

from unseen.copies import DESIGNS, HERE, faults_in, preset_for


@pytest.mark.unseen
@pytest.mark.parametrize("design", DESIGNS)
def test_a_correct_design_is_not_blamed(design, tmp_path, turnproof):
    (folder := tmp_path / "copy").mkdir()

    ran = turnproof("run", f"--target=acp:{preset_for(folder, design)}", timeout=1800)

    assert ran.status == 0, ran.text


def test_each_fault_still_applies(tmp_path):
    faults = [each for file in sorted((HERE / "faults").iterdir()) for each in faults_in(file)]
    for number, fault in enumerate(faults):
        (folder := tmp_path / str(number)).mkdir()

        assert preset_for(folder, fault["design"], fault["edit"]).is_file()
    assert len(faults) % 40 == 0 < len(faults)
