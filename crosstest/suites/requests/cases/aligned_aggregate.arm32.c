// An aggregate of floats that is aligned to 8 keeps that on the stack, as the AAPCS says.
// llc doesn't.
typedef struct {
  _Alignas(8) float x;
  float y;
} Point;
#define PARAMETERS \
  double a, double b, double c, double d, double e, double f, double g, double h, float i, Point p
#define ARGUMENTS 0, 0, 0, 0, 0, 0, 0, 0, 100, (Point){3, 4}

float floe_sum(PARAMETERS), gcc_sum(PARAMETERS), gcc_calls(void);

#ifdef PEER
float gcc_sum(PARAMETERS) { return i + 10 * p.x + p.y; }
float gcc_calls(void) { return floe_sum(ARGUMENTS); }
#else
float floe_sum(PARAMETERS) { return i + 10 * p.x + p.y; }
int main(void) { return gcc_sum(ARGUMENTS) != 134 || gcc_calls() != 134; }
#endif
