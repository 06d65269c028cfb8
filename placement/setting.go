package placement

import "time"

// Choices are the values that an operator's Replicas, and its batch's Count and Within, may
// take. A list that is not empty takes the place of that field. The packages search, verified
// and plan choose among them together with the hosts, and other placers get the first of each.
// With [AutoReplicas], those three may choose any number of replicas.
type Choices struct {
	Replicas []int
	Count    []int
	Within   []time.Duration

	_ struct{}
}

// A Setting is what has been chosen for an operator. The zero value is no choice.
type Setting struct {
	Replicas int
	Count    int // of a batch; 0 for an operator without batches
	Within   time.Duration
}
