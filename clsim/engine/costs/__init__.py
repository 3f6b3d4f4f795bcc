"""What things cost on a device. Every formula that was fitted to hardware is here, and none of OpenCL's rules."""
