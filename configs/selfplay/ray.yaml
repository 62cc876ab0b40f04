backend: ray
