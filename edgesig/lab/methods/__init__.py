"""The verifiers that `edgesig evaluate --method` can measure."""

# Each name's module, class and arguments. Nothing is imported until a method is chosen.
METHODS: dict[str, tuple[str, str, dict[str, object]]] = {
    "edgesig": ("default", "Default", {}),
    "dtw": ("plain_dtw", "PlainDtw", {}),
    "cnn-autoencoder": ("cnn_autoencoder", "CnnAutoencoder", {}),
    "signet": ("signet", "SigNet", {}),
    "signet-ext": ("signet", "SigNet", {"augmented": True}),
    "vgg16": ("vgg16", "Vgg16", {}),
    "geometric-centres": ("geometric_centres", "GeometricCentres", {}),
    "small-cnn": ("small_cnn", "SmallCnn", {"side": 256}),
    "small-cnn-128": ("small_cnn", "SmallCnn", {"side": 128}),
    "small-cnn-512": ("small_cnn", "SmallCnn", {"side": 512}),
    "sigscatnet": ("siamese", "SigScatNet", {}),
    "sigscatnet-raw": ("siamese", "SigScatNet", {"raw": True}),
    "siamese": ("siamese", "Siamese", {}),
    "siamese-raw": ("siamese", "Siamese", {"raw": True}),
}
