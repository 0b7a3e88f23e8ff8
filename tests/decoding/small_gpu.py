"""In a module of its own, because each worker process imports it."""

from bt_hf.decoding.ctranslate2_model import Engine


class SmallGpu(Engine):
    """As CTranslate2 on a GPU: once memory has run out, every later call fails with another message."""

    def __init__(self, message, settings):
        super().__init__(settings)
        self.message, self.has_failed = message, False

    def decode(self, batch, search):
        if self.has_failed:
            raise RuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
        if sum(map(len, batch.sources)) > 12:
            self.has_failed = True
            raise RuntimeError(self.message)
        return super().decode(batch, search)
