"""A kernel paints a texture, and OpenGL draws it. The pixels are checked against NumPy.

The texture is shared where the device can do that, and copied where it cannot. No window is needed.
"""

import argparse
import sys
from pathlib import Path

import moderngl
import numpy as np

import clwrap as cl
from clwrap import gl

WIDTH, HEIGHT = 320, 200

VERTEX_SHADER = """
#version 330
out vec2 place;
void main() {  // one triangle that covers the screen
    place = vec2(gl_VertexID == 1 ? 2 : 0, gl_VertexID == 2 ? 2 : 0);
    gl_Position = vec4(2 * place - 1, 0, 1);
}
"""
FRAGMENT_SHADER = """
#version 330
uniform sampler2D picture;
in vec2 place;
out vec4 color;
void main() { color = texture(picture, place); }
"""


class Painter:
    """Paints a GL texture with a kernel. The texture's GL context must be current."""

    def __init__(self, texture: moderngl.Texture) -> None:
        self.texture = texture
        try:
            context = gl.create_context()
            self.image = gl.texture(context, texture.glo, mode="w")
            self.shared = True
        except cl.UnsupportedError as error:
            print(f"Copying each frame, because {error}")
            context = cl.Context()
            self.image = cl.Image(context, (*texture.size[::-1], 4), ("rgba", "unorm_int8"))
            self.shared = False
        self.queue = cl.CommandQueue(context)
        program = cl.Program.from_file(context, Path(__file__).with_suffix(".cl"))
        self.kernel = program.kernels["paint"]

    def paint(self, time: float) -> None:
        if self.shared:
            with gl.acquire(self.queue, self.image):
                self.kernel(self.queue, self.image.extent, self.image, time)
        else:
            self.kernel(self.queue, self.image.extent, self.image, time)
            self.texture.write(self.image.read(self.queue))


def expected_frame(time: float) -> np.ndarray:
    y, x = np.mgrid[:HEIGHT, :WIDTH] / HEIGHT
    rings = np.sin(24 * np.hypot(x - 0.8, y - 0.5) - 2 * time)
    wave = np.sin(9 * x + time) + np.sin(7 * y - time) + rings
    return 255 * (0.5 + 0.5 * np.cos(wave[..., np.newaxis] + np.arange(3)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="save the last frame as a picture")
    output = parser.parse_args().output

    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    graphics = moderngl.create_context(standalone=True, **backend)
    screen = graphics.simple_framebuffer((WIDTH, HEIGHT))
    screen.use()
    texture = graphics.texture((WIDTH, HEIGHT), 4)
    texture.use()
    shaders = graphics.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    triangle = graphics.vertex_array(shaders, [])

    painter = Painter(texture)
    times = [0.0, 0.5, 1.0]
    for time in times:
        painter.paint(time)
        triangle.render(vertices=3)
        frame = np.frombuffer(screen.read(), np.uint8).reshape(HEIGHT, WIDTH, 3)
        np.testing.assert_allclose(frame, expected_frame(time), atol=2)

    print(
        f"{len(times)} frames match NumPy: painted by {painter.queue.device.name}, "
        f"{'shared with' if painter.shared else 'copied to'} {graphics.info['GL_RENDERER']}"
    )
    if output:
        from PIL import Image

        Image.fromarray(frame[::-1]).save(output)  # OpenGL's first row is the lowest


if __name__ == "__main__":
    main()
