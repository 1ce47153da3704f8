"""fetch.py URL...: prints each response, to urllib with the key in $API_KEY."""

import os
import ssl
import sys
from urllib.request import Request, urlopen

context = ssl.create_default_context()  # what urlopen would make anew for each URL, slowly
for url in sys.argv[1:]:
    request = Request(url, headers={"Authorization": f"Bearer {os.environ['API_KEY']}"})
    print(urlopen(request, context=context).read().decode(), end="")
