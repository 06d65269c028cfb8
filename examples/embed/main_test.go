package main

func Example() {
	main()
	// Output: accepted 84% of arrivals; median latency 304ms; 0.87 kWh
}
