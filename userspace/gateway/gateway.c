#include "gateway/gateway.h"

struct gateway gateway;
