-- The program of test_formats.py, in the tables that rocprofv3 writes by default. `_a1` stands for a process's UUID.
CREATE TABLE rocpd_string_a1 (id INTEGER PRIMARY KEY, string TEXT);
INSERT INTO rocpd_string_a1 VALUES
  (1, 'HIP_RUNTIME_API_EXT'), (2, 'KERNEL_DISPATCH'), (3, 'MEMORY_COPY'), (4, 'MARKER_CORE_RANGE_API'),
  (5, 'hipMemcpyAsync'), (6, 'hipLaunchKernel'), (7, 'hipEventRecord'), (8, 'hipStreamWaitEvent'),
  (9, 'hipStreamSynchronize'), (10, 'MEMORY_COPY_HOST_TO_DEVICE'), (11, 'roctxThreadRangeA');
CREATE TABLE rocpd_info_agent_a1 (id, type, name, product_name, extdata);
INSERT INTO rocpd_info_agent_a1 VALUES (0, 'CPU', 'A CPU', 'A CPU', '{"cu_count": 64}'),
  (2, 'GPU', 'gfx942', 'Demo GPU', '{"cu_count": 4, "max_waves_per_cu": 8, "wave_front_size": 64, "lds_size_in_kb": 64}');
CREATE TABLE rocpd_info_kernel_symbol_a1 (id, kernel_name, display_name);
INSERT INTO rocpd_info_kernel_symbol_a1 VALUES (15, '_Z5scalePf.kd', 'scale(float*)'), (16, '_Z5shiftPf.kd', 'shift(float*)');
CREATE TABLE rocpd_event_a1 (id, category_id, stack_id, correlation_id, extdata DEFAULT '{}');
INSERT INTO rocpd_event_a1 (id, category_id, stack_id, correlation_id) VALUES
  (1, 1, 10, 0), (2, 1, 20, 0), (3, 1, 25, 0), (4, 1, 26, 0), (5, 1, 30, 0), (6, 1, 35, 0), (7, 1, 40, 0),
  (9, 2, 20, 0), (10, 2, 30, 0), (11, 2, 40, 0), (12, 3, 10, 0);
INSERT INTO rocpd_event_a1 VALUES (8, 4, 39, 0, '{"message": "second"}');
CREATE TABLE rocpd_arg_a1 (event_id, position, type, name, value);
INSERT INTO rocpd_arg_a1 VALUES
  (1, 4, 'ihipStream_t*', 'stream', '0xa0'), (2, 5, 'ihipStream_t*', 'stream', '0xa0'),
  (3, 0, 'ihipEvent_t*', 'event', '0xe0'), (3, 1, 'ihipStream_t*', 'stream', '0xa0'),
  (4, 0, 'ihipStream_t*', 'stream', '0xb0'), (4, 1, 'ihipEvent_t*', 'event', '0xe0'),
  (5, 5, 'ihipStream_t*', 'stream', '0xb0'), (6, 0, 'ihipStream_t*', 'stream', '0xb0'),
  (7, 5, 'ihipStream_t*', 'stream', '0xa0');
CREATE TABLE rocpd_region_a1 (id, tid, start, "end", name_id, event_id);
INSERT INTO rocpd_region_a1 VALUES
  (10, 7, 9007199254740993, 9007199254742493, 5, 1), (20, 7, 9007199254742993, 9007199254744493, 6, 2),
  (25, 7, 9007199254744593, 9007199254744693, 7, 3), (26, 7, 9007199254744793, 9007199254744893, 8, 4),
  (30, 7, 9007199254744993, 9007199254746493, 6, 5), (35, 7, 9007199254746993, 9007199254808993, 9, 6),
  (39, 7, 9007199254819993, 9007199254822993, 11, 8), (40, 7, 9007199254820993, 9007199254822493, 6, 7);
CREATE TABLE rocpd_kernel_dispatch_a1 (
  id, agent_id, kernel_id, queue_id, stream_id, start, "end", group_segment_size,
  workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z, event_id);
INSERT INTO rocpd_kernel_dispatch_a1 VALUES
  (1, 2, 15, 1, 1, 9007199254756993, 9007199254786993, 512, 16, 4, 1, 256, 16, 1, 9),
  (2, 2, 16, 1, 2, 9007199254787993, 9007199254807993, 512, 16, 4, 1, 256, 16, 1, 10),
  (3, 2, 15, 1, 1, 9007199254825993, 9007199254875993, 512, 16, 4, 1, 256, 16, 1, 11);
CREATE TABLE rocpd_memory_copy_a1 (id, start, "end", name_id, dst_agent_id, src_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_a1 VALUES (1, 9007199254745993, 9007199254755993, 10, 2, 0, 16384, 1, 12);
CREATE VIEW rocpd_kernel_dispatch AS SELECT * FROM rocpd_kernel_dispatch_a1;
