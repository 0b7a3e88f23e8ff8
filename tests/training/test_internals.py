"""If one of these fails, a library has changed a private name, and bt_hf/training/internals.py must follow."""

from transformers import Seq2SeqTrainingArguments

from bt_hf.training.internals import cpu_has_bf16, use_one_gpu


def test_torch_still_tells_whether_the_cpu_has_bf16():
    assert cpu_has_bf16() in (True, False)


def test_the_trainer_still_takes_its_number_of_gpus_from_the_private_attribute(tmp_path):
    arguments = Seq2SeqTrainingArguments(str(tmp_path), use_cpu=True)
    arguments._n_gpu = 4
    assert arguments.n_gpu == 4
    use_one_gpu(arguments)
    assert arguments.n_gpu == 1
