import json
from pathlib import Path

import cv2
from click.testing import CliRunner

import livegate
from livegate.cli import main
from livegate.vision.runtime import load_interpreter
from livegate_train.recipe import read_recipe, to_recipe

PORTRAIT = Path(livegate.__file__).parent / "cli" / "portrait.jpg"


def portrait_frame():
    """A 640x480 frame with one well-lit face."""
    return cv2.resize(livegate.read_image(PORTRAIT)[:330, 10:450], (640, 480), interpolation=cv2.INTER_CUBIC)


def invoke(*arguments):
    """Run the command line in this process. A traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def load_recipe(name_or_path, overrides=()):
    return to_recipe(*read_recipe(name_or_path, overrides))


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def is_one_partition(content):
    """Whether XNNPACK runs all of a .tflite network in one piece. Each cut costs a trip through slower kernels."""
    interpreter = load_interpreter(content)
    delegated = [operation for operation in interpreter._get_ops_details() if operation["op_name"] == "DELEGATE"]
    inputs, outputs = (
        {tensor["index"] for tensor in tensors}
        for tensors in (interpreter.get_input_details(), interpreter.get_output_details())
    )
    return len(delegated) == 1 and inputs <= set(delegated[0]["inputs"]) and outputs <= set(delegated[0]["outputs"])
