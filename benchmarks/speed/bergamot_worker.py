"""Bergamot as a worker process. Its wheel needs Python 3.10, so this imports nothing of ours.

Each line in is a JSON list of calls, each a list of texts. Each line out has their translations
and the seconds that they took. Only the wheel's extension is imported, since the package around
it reaches for the network.
"""

import json
import sys
import time


def main() -> None:
    extension_folder, workers, settings = sys.argv[1:]
    sys.path.insert(0, extension_folder)
    from _bergamot import ResponseOptions, Service, ServiceConfig, VectorString

    service = Service(ServiceConfig(numWorkers=int(workers), logLevel="off"))
    model = service.modelFromConfig(settings)
    options = ResponseOptions(alignment=False, qualityScores=False, HTML=False)
    for line in sys.stdin:
        calls, translations = json.loads(line), []
        start = time.perf_counter()
        for texts in calls:
            responses = service.translate(model, VectorString(texts), options)
            translations += [each.target.text for each in responses]
        print(json.dumps([translations, time.perf_counter() - start]), flush=True)


if __name__ == "__main__":
    main()
