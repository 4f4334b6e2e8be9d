import numpy as np
import pytest

from iriskit.evaluation.recognition.report import write_report
from iriskit.evaluation.recognition.score_files import write_score_files
from iriskit.visualization import plots


def test_scores_are_labelled_and_higher_for_irises_that_are_more_alike(invented, tmp_path):
    comparisons = invented([-0.1, 0.2, 1], spread=0)
    write_score_files(tmp_path, {"a": comparisons})
    genuine = np.loadtxt(tmp_path / "a-genuine.txt")
    impostor = np.loadtxt(tmp_path / "a-impostor.txt")
    assert genuine == pytest.approx(np.repeat([[1, 1.1], [1, 0.8], [1, 0]], 6, axis=0))
    assert impostor.tolist() == [[-1, 0.5]] * 48
    assert np.array_equal(np.loadtxt(tmp_path / "a-all.txt"), np.vstack([genuine, impostor]))


def test_sets_of_any_name_get_their_own_files_within_the_folder(invented, tmp_path):
    write_score_files(tmp_path / "scores", dict.fromkeys(["../a", "..,A"], invented([0.2, 0.2])))
    assert len(list(tmp_path.glob("scores/*.txt"))) == 6


@pytest.fixture
def charts(monkeypatch, tmp_path):
    """The first panel of each chart of a set, by the file's name."""

    def draw(comparisons):
        panels = {}
        monkeypatch.setattr(
            plots, "_save", lambda figure, path: panels.update({path.name: figure.axes[0]})
        )
        write_report(tmp_path, {"a": comparisons}, {})
        return panels

    return draw


def test_det_has_normal_deviate_axes(invented, charts):
    axes = charts(invented([0.2, 0.2, 0.2, 0.6]))["det.png"]
    (curve,) = axes.lines
    assert curve.get_xdata()[0] == pytest.approx(-2.311, abs=1e-3)  # 1 of 96
    assert curve.get_ydata()[0] == pytest.approx(-0.674, abs=1e-3)  # a quarter
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert ticks["5"] == pytest.approx(-1.645, abs=1e-3)


def test_the_histogram_spans_the_distances_but_for_failed_pairs(invented, charts):
    genuine, _ = charts(invented([-0.2, 0.7, 1], spread=0))["distances.png"].patches
    assert genuine.get_data().edges[0] == pytest.approx(-0.2)
    assert genuine.get_data().edges[-1] == pytest.approx(0.7)


def test_a_set_in_which_every_pair_failed_gets_its_charts(invented, tmp_path):
    comparisons = invented([1, 1])
    comparisons.table[:] = 1
    comparisons.images.passes_gate[:] = False
    write_report(tmp_path, {"a": comparisons}, {})
    assert len(list(tmp_path.glob("*.png"))) == 3
