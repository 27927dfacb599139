// Turns rows of letters into pictures.

export const INK = "#241d2b";

export function blankCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

/** A function that fills a rectangle of `context`. */
export function brush(context) {
  return (colour, x, y, width = 1, height = 1) => {
    context.fillStyle = colour;
    context.fillRect(x, y, width, height);
  };
}

/** Each layer is [rows, x, y]. The result has an outline, and so is a pixel larger all round. */
export function sprite(palette, ...layers) {
  const pixels = layers.flatMap(([art, left = 0, top = 0]) =>
    art
      .trim()
      .split(/\s+/)
      .flatMap((row, y) =>
        [...row].map((key, x) => ({ colour: palette[key], x: left + x + 1, y: top + y + 1 })),
      ),
  );
  const extent = (axis) => Math.max(...pixels.map((pixel) => pixel[axis])) + 2;
  const canvas = blankCanvas(extent("x"), extent("y"));
  const fill = brush(canvas.getContext("2d"));
  const inked = pixels.filter(({ colour }) => colour);
  for (const { x, y } of inked) {
    fill(INK, x - 1, y, 3, 1);
    fill(INK, x, y - 1, 1, 3);
  }
  for (const { colour, x, y } of inked) fill(colour, x, y);
  return canvas;
}

/** Draws `picture` standing on `at`. */
export function stand(context, picture, at, mirrored = false) {
  context.save();
  context.translate(Math.round(at.x), Math.round(at.y));
  if (mirrored) context.scale(-1, 1);
  context.drawImage(picture, -Math.floor(picture.width / 2), 1 - picture.height);
  context.restore();
}
