package replay

import (
	"fmt"
	"math"
	"time"

	"github.com/edgesched/edgesched/prioritize"
)

// Node is a simulated edge node and its link.
type Node struct {
	// Cores is how many messages can be processed at once. With none, every
	// message is uploaded as it is.
	Cores int
	// Uploads is how many messages can be uploading at once. Zero means 8.
	Uploads int
	// Uplink is shared equally by the uploads that are sending. It is required.
	Uplink prioritize.BitRate
	// DeadTime is how long each upload holds its slot before it starts to send,
	// as for a handshake.
	DeadTime time.Duration

	_ struct{}
}

func (n Node) slots() int {
	if n.Uploads == 0 {
		return 8
	}
	return n.Uploads
}

func (n Node) bytesPerSecond() float64 { return float64(n.Uplink) / 8 }

func (n Node) validate() error {
	switch {
	case n.Cores < 0:
		return fmt.Errorf("replay: Cores is %d; want 0 or more", n.Cores)
	case n.Uploads < 0:
		return fmt.Errorf("replay: Uploads is %d; want 1 or more, or 0 for the default", n.Uploads)
	case !(n.Uplink > 0) || math.IsInf(float64(n.Uplink), 0):
		return fmt.Errorf("replay: Uplink is %v bit/s; want a finite rate above 0", n.Uplink)
	case n.DeadTime < 0:
		return fmt.Errorf("replay: DeadTime is %v; want 0 or more", n.DeadTime)
	}
	return nil
}
