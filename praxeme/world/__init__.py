"""The PyBullet simulation: the arm, the objects, their sensors and the cameras."""
