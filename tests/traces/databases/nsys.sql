-- The program of test_formats.py, in the tables of `nsys export --type sqlite`. Process 7 is 7 << 24 = 117440512.
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES
  (1, 'void demo::scale<float>(float *)'), (2, 'void demo::shift<float>(float *)'), (3, 'cudaMemcpyAsync_v3020'),
  (4, 'cudaLaunchKernel_v7000'), (5, 'cudaEventRecord_v3020'), (6, 'cudaStreamWaitEvent_v3020'),
  (7, 'cudaStreamSynchronize_v3020'), (8, 'second');
CREATE TABLE TARGET_INFO_GPU (id, name, smCount, maxShmemPerSm, threadsPerWarp, maxWarpsPerSm, maxBlocksPerSm);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'Idle GPU', 80, 98304, 32, 64, 32), (1, 'Demo GPU', 4, 65536, 32, 16, 24);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 7);
CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, contextId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (13, 7, 1, 0, 1), (14, 7, 1, -5, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
  start, end, deviceId, contextId, streamId, correlationId, globalPid, demangledName, shortName,
  gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
  (516001, 546001, 0, 1, 13, 20, 117440512, 1, 1, 16, 4, 1, 16, 4, 1, 384, 128),
  (547001, 567001, 0, 1, 14, 30, 117440512, 2, 2, 16, 4, 1, 16, 4, 1, 384, 128),
  (585001, 635001, 0, 1, 13, 40, 117440512, 1, 1, 16, 4, 1, 16, 4, 1, 384, 128);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (505001, 515001, 0, 13, 10, 117440512, 16384, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
  (500001, 501501, 117440519, 10, 3), (502001, 503501, 117440519, 20, 4), (503601, 503701, 117440519, 25, 5),
  (503801, 503901, 117440519, 26, 6), (504001, 505501, 117440519, 30, 4), (506001, 568001, 117440519, 35, 7),
  (580001, 581501, 117440519, 40, 4);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, streamId, correlationId, globalPid, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 13, 25, 117440512, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, end, deviceId, streamId, correlationId, globalPid, syncType, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES
  (503811, 503891, 0, 14, 26, 117440512, 2, 1), (506101, 567901, 0, 14, 35, 117440512, 3, 4294967295);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
INSERT INTO NVTX_EVENTS VALUES (579001, 582001, 59, NULL, 8, 117440519), (579501, NULL, 34, 'a moment', NULL, 117440519);
