"""The paper's first baseline: a process for one camera and one query, at 5 fps."""

from benchmarks.systems.common import StockModel, journal, read_plan, sampled

if __name__ == "__main__":
    plan = read_plan()
    (camera,), model = plan["cameras"], StockModel(plan["model"], plan["provider"])
    for count, arrived_s, image in sampled(camera["url"]):
        journal(camera["name"], count, arrived_s, model.detect(image, camera["columns"])[0])
