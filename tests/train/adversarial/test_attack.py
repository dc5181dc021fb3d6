import shutil

import numpy as np
import pytest

from livegate.metrics.rates import Rates
from livegate_train.adversarial.measuring import Row
from livegate_train.adversarial.methods import FloatNetwork, Perturber, add_change
from livegate_train.adversarial.table import caveats
from livegate_train.runs import Run
from tests.media import TOY_RECIPE
from tests.support import invoke, json_lines

QUICK = ["--steps=3", "--faces=8", "--epsilon=0.5", "--epsilon=0.005"]


@pytest.fixture(scope="module")
def bundle(toy_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("bündle")
    assert invoke("convert", toy_run, "--out", out).exit_code == 0
    return out


def test_strong_perturbations_fool_the_int8_network_and_faint_ones_do_not(bundle, toy_run):
    result = invoke("attack", bundle, "--run", toy_run, "--transfer-from", toy_run, *QUICK, "--steps=10", "--json")
    rows = {(row["method"], row["epsilon"]): row for row in json_lines(result.stdout)}
    methods = ["fgsm", "bim", "deepfool", "pgd", "transfer", "noise", "worst"]
    assert list(rows) == [("clean", 0)] + [(method, epsilon) for epsilon in (0.5, 0.005) for method in methods]
    assert [rows["clean", 0][name] for name in ("live_count", "attack_count", "acer")] == [4, 4, 0]
    assert [rows[method, 0.5]["acer"] for method in ("bim", "pgd", "transfer", "worst")] == [1, 1, 1, 1]
    assert rows["worst", 0.005]["acer"] == 0


def test_a_bundle_without_its_run_is_tested_by_transfer_and_noise_the_same_each_time(toy_run):
    first, second = (invoke("attack", "--data", toy_run, "--transfer-from", toy_run, *QUICK).stdout for _ in range(2))
    assert [line.split()[1] for line in first.splitlines()[1:5]] == ["clean", "transfer", "noise", "worst"]
    assert ("do not show robustness" in first, "confirming network" in first, first) == (True, True, second)


def test_a_run_with_other_weights_is_refused(bundle, toy_run, tmp_path):
    run = Run.open(shutil.copytree(toy_run, tmp_path / "run"))
    network = run.best_network()
    head = network.get_layer("logits")
    head.set_weights([-weights for weights in head.get_weights()])
    network.save_weights(run.best_weights)
    assert "log-odds differ" in invoke("attack", bundle, "--run", run.folder, *QUICK).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--data"),
        (["RUN"], "is a run"),
        (["--run", "."], "--run takes a folder that `livegate train` made"),
        (["--data", "RUN", "--transfer-from", "."], "--transfer-from takes"),
        (["--run", "RUN"], "its view differs"),
        (["nowhere", "--data", "RUN"], "not a model bundle"),
        (["--data", "RUN", "--method", "FGSM"], "needs gradients"),
        (["--epsilon", "8"], "from 0 to 1"),
        (["--epsilon", "0.001"], "one level"),
        (["--epsilon", "nan"], "from 0 to 1"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(toy_run, arguments, message):
    result = invoke("attack", *(toy_run if argument == "RUN" else argument for argument in arguments))
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(("transfer_rate", "masked"), [(0.9, True), (0.2, False)])
def test_a_control_that_beats_the_gradients_is_pointed_out(transfer_rate, masked):
    rates = {"fgsm": 0.1, "pgd": 0.3, "transfer": transfer_rate, "noise": 0}
    rows = [Row(method, 0.05, Rates(50, 50, rate, rate, rate)) for method, rate in rates.items()]
    assert ["masked" in note for note in caveats(rows)] == [True] * masked


def test_adversarial_training_withstands_what_fools_plain_training(toy_data, toy_run, tmp_path):
    hardening = ["--set=fit.adversarial_epsilon=0.05", "--set=fit.adversarial_steps=2", "--set=fit.keep=last"]
    out = tmp_path / "run"
    result = invoke("train", *TOY_RECIPE, *hardening, "--data", toy_data, "--cache", toy_run / "crops", "--out", out)
    assert result.exit_code == 0

    def margin_kept(folder):
        run = Run.open(folder)
        network, crops = FloatNetwork(run.best_network(), run.recipe.view), run.crops("test")
        crops_rgb, side = crops.images_bgr[..., ::-1], np.where(crops.is_live, 1, -1)
        perturbed = add_change(crops_rgb, Perturber(network, crops_rgb, crops.is_live, 5).bim(0.05), 0.05)
        return (side @ network.log_odds(perturbed)) / (side @ network.log_odds(crops_rgb))

    assert margin_kept(out) > 0 > margin_kept(toy_run)
