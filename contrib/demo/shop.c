/* The program that the demo probes. It prints nothing and knows nothing of probefs. */
#include <stddef.h>
#include <unistd.h>

enum payment {
	CASH,
	CARD
};

struct order {
	const char *item;
	int quantity;
	int cents_each;
	enum payment payment;
};

static const struct order orders[] = {
	{"coffee", 2, 320, CASH},
	{"bagel", 1, 250, CARD},
	{"coffee", 1, 320, CARD},
	{"cake", 0, 410, CASH},
};

static volatile int till;

__attribute__((noinline)) int charge(const char *item, int cents, enum payment payment)
{
	if (!*item || cents <= 0)
		return -1;
	if (payment == CARD)
		usleep(20000);
	return till += cents;
}

__attribute__((noinline)) int serve(const struct order *order)
{
	return charge(order->item, order->quantity * order->cents_each, order->payment) > 0;
}

int main(void)
{
	int served = 0;

	for (size_t i = 0; i < sizeof(orders) / sizeof(*orders); i++)
		served += serve(&orders[i]);
	return served == 0;
}
