"""Open the shipped ONNX networks: one thread, no busy waiting, nothing sent anywhere."""

import os
from pathlib import Path

from edgesig.errors import FaultError

# onnxruntime uploads usage reports unless it finds this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

MODELS = Path(__file__).parent.parent / "models"


def load_model(path: Path) -> onnxruntime.InferenceSession:
    """A session whose `run` may be called from several threads at once."""
    onnxruntime.disable_telemetry_events()  # In case the application imported it before us.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # It would keep the longest signature's memory for good.
    options.log_severity_level = 4  # Failures reach the caller as exceptions.
    try:
        return onnxruntime.InferenceSession(
            path.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise FaultError(f"cannot load the model {path}: {error}. Reinstall edgesig.") from error
