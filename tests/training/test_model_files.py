import pytest


@pytest.mark.parametrize("model", ["default", "fast", "synthetic"])
def test_a_bundled_models_onnx_equals_its_torch_weights(model, assert_onnx_equals_torch):
    assert_onnx_equals_torch(model)


def test_a_model_of_version_1_equals_its_torch_weights(stored_run, assert_onnx_equals_torch):
    assert_onnx_equals_torch(stored_run)
