// Fetches the orders of each customer, and writes an invoice for them.
long characters = 0;
for (int customer = 0; customer < 150; customer++)
    characters += (await Billing.WriteInvoiceAsync(customer)).Length;
Console.WriteLine($"{characters} characters");

record struct Order(int Number, int Cents);

static class Billing
{
    static async Task<Order[]> FetchOrdersAsync(int customer)
    {
        await Task.Yield();
        return Enumerable.Range(1, 800).Select(number => new Order(number, 99 + customer * number % 5000)).ToArray();
    }

    public static async Task<string> WriteInvoiceAsync(int customer)
    {
        string text = "";
        foreach (Order order in await FetchOrdersAsync(customer))
            text += $"order {order.Number}: {order.Cents} cents\n";
        return text;
    }
}
