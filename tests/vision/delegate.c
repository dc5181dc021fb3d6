/* A real TFLite delegate. It takes a network's last operation and runs the runtime's own kernel for it, or
   misbehaves as $DELEGATE says. No wheel has TFLite's headers, so this declares the fields that it needs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct { int size, data[1]; } IntArray;
typedef struct { void *fields[10]; } Node;
typedef int Step(void *context, Node *node);
typedef struct { void *init, *free; Step *prepare, *invoke; void *rest[7]; } Registration;
typedef struct {
    size_t tensor_count;
    int (*get_plan)(void *, IntArray **);
    void *unused[5];
    int (*get_node)(void *, int, Node **, Registration **);
    int (*replace_nodes)(void *, Registration, IntArray *, void *);
} Context;
typedef struct { void *data; int (*prepare)(Context *, void *); void *rest[6]; } Delegate;

static Node node;
static Registration kernel;

static int does(const char *what) { return getenv("DELEGATE") && !strcmp(getenv("DELEGATE"), what); }

static int prepare(void *context, Node *own) { return kernel.prepare(context, &node); }

static int invoke(void *context, Node *own) {
    if (does("crash when run")) abort();
    if (does("fail")) return 1;
    return does("skip") ? 0 : kernel.invoke(context, &node);
}

static int take_last_node(Context *context, void *delegate) {
    IntArray *plan;
    Node *found;
    Registration *registration;
    if (does("decline")) return 0;
    context->get_plan(context, &plan);
    IntArray last = {1, {plan->data[plan->size - 1]}};
    context->get_node(context, last.data[0], &found, &registration);
    node = *found;
    kernel.prepare = registration->prepare;
    kernel.invoke = registration->invoke;
    return context->replace_nodes(context, (Registration){.prepare = prepare, .invoke = invoke}, &last, delegate);
}

void *tflite_plugin_create_delegate(char **keys, char **values, size_t count, void (*report)(const char *)) {
    static Delegate delegate = {.prepare = take_last_node};
    if (does("crash")) abort();
    if (does("hang")) pause();
    if (does("find no device")) return report("no device"), NULL;
    return &delegate;
}

void tflite_plugin_destroy_delegate(void *delegate) {}
