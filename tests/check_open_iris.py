"""Run open-iris's pipeline on our masks. `make open-iris-check` runs it in their environment."""

import iris

from iriskit import open_iris
from iriskit.synthetic.render import render_eye


def main():
    pipeline, templates = open_iris.pipeline(), []
    for seeds in ((0, 0), (0, 1), (2, 0)):
        image = render_eye(*seeds, difficulty=0).image
        output = pipeline(iris.IRImage(img_data=image, image_id="rendered", eye_side="left"))
        assert output["error"] is None, output["error"]
        templates.append(output["iris_template"])
    same, other = (iris.HammingDistanceMatcher().run(templates[0], t) for t in templates[1:])
    assert same < 0.33 < 0.38 < other, (same, other)
    print(f"open-iris {iris.__version__} on our masks: one eye {same:.3f}, two eyes {other:.3f}")


if __name__ == "__main__":
    main()
