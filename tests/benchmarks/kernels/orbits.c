/* Bodies that attract one another. */
#include "kernel.h"

#include <math.h>

enum { BODIES = 64, STEPS = 12000 };
static struct {
    double place[3], speed[3], mass;
} bodies[BODIES];

static void pull(int i, int j)
{
    double apart[3], square = 0.01;
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = bodies[j].place[axis] - bodies[i].place[axis];
        square += apart[axis] * apart[axis];
    }
    double force = 1e-4 / (square * sqrt(square));
    for (int axis = 0; axis < 3; axis++) {
        bodies[i].speed[axis] += apart[axis] * force * bodies[j].mass;
        bodies[j].speed[axis] -= apart[axis] * force * bodies[i].mass;
    }
}

static uint64_t kernel(void)
{
    for (int i = 0; i < BODIES * 3; i++)
        bodies[i / 3].mass = bodies[i / 3].place[i % 3] = next_fraction();
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < BODIES; i++)
            for (int j = 0; j < i; j++)
                pull(i, j);
        for (int i = 0; i < BODIES * 3; i++)
            bodies[i / 3].place[i % 3] += 0.01 * bodies[i / 3].speed[i % 3];
    }
    return bits_of(bodies[0].place[0]);
}
