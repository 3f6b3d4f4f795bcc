"""What things cost on a device. Every shape that was fitted to hardware is here, and none of OpenCL's rules."""
