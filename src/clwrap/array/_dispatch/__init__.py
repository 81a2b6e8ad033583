"""From a call to its launches: types, fusion, overlap, indices and transfers."""
