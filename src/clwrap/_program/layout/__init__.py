"""What a source's type names stand for, as the device's compiler lays them out."""
